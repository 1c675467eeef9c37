"""Threads, processes, progress, files and compiled loops."""

import os

# Idle OpenMP and OpenBLAS threads spin by default, which makes a fit crawl on a busy machine. Both read these when
# they are loaded.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
