"""Masks, the training set and the ranker."""
