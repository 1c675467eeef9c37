import threading
import time

import pytest

from kbc.runtime.pools import pooled


def test_no_work_starts_after_a_failure():
    started, failed = [], threading.Event()

    def work(item):
        started.append(item)
        if item == 1:
            failed.set()
            raise ValueError("broken")
        failed.wait()
        time.sleep(0.05)

    with pytest.raises(ValueError, match="broken"):
        pooled("Working", work, range(50), 2)
    assert sorted(started) == [0, 1]
