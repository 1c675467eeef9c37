"""Witnesses: each nominates answers to a question, describes candidates and cites its evidence."""
