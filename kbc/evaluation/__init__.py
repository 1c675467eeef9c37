"""Splits, the ranking routine, metrics and plots."""
