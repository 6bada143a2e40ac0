"""Figures from arrays. Nothing here touches pyplot's global state."""
