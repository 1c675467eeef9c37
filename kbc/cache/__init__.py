"""Saved models and results."""
