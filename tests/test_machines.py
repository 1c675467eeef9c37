"""Machines that are unlike the developer's."""

import subprocess
import sys

import pytest
import torch

from kbc import KbcError, Settings
from kbc.models.devices import choose_device, falling_back


def test_compiled_loops_run_where_nothing_can_be_cached():
    """A function without a source file has no place for a cache, like one in a read-only install with no home."""
    code = "from kbc.runtime.kernels import kernel; print(kernel(lambda x: x + 1)(1))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "2\n"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that does not work")
def test_a_gpu_that_cannot_compute_is_passed_over_unless_it_was_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert choose_device.__wrapped__(None).type == "cpu"
    with pytest.raises(KbcError, match="--device cpu"):
        choose_device.__wrapped__("cuda")


def test_work_that_fills_the_gpu_starts_again_on_the_cpu():
    def work(settings):
        if settings.device != "cpu":
            raise torch.OutOfMemoryError
        return settings.device

    assert falling_back(work, Settings()) == "cpu"
    with pytest.raises(KbcError, match="out of memory"):
        falling_back(work, Settings(device="cuda"))
