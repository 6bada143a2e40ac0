"""The HTML page. Each analysis says what goes on it."""

from petabval.report.page import Page, Plot, Section

__all__ = ["Page", "Plot", "Section"]
