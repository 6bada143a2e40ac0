"""Findings in words. The first sentence is the headline, and claims no more than its finding."""
