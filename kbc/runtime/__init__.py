"""Threads, processes, progress, files and compiled loops."""
