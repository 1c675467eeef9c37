"""Embedding models, the vectors they build from names, and their one trainer."""
