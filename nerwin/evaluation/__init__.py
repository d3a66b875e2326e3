"""Scores, their confidence intervals, error analysis, and the reports that show them."""
