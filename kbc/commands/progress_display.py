"""Bars on a terminal; elsewhere a line for each stage that proves slow, and then one every half minute."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, Task, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.text import Text

from kbc.progress import Advance, Listener

BAR_AFTER, LINE_AFTER, LINE_EVERY = 0.5, 2, 30  # seconds


def progress_display() -> Listener:
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=False, speed_estimate_period=3600)

    @contextmanager
    def listener(description: str, total: int | None) -> Iterator[Advance]:
        task_id, ended = bars.add_task(description, total=total, visible=False), threading.Event()
        task, outermost = bars.tasks[-1], len(bars.tasks) == 1
        bars.advance(task_id, 0)  # the estimate needs a first sample

        def show() -> None:
            if console.is_interactive:
                if not ended.wait(BAR_AFTER):
                    bars.update(task_id, visible=True)
                    bars.start()
            elif outermost:
                while not ended.wait(LINE_EVERY if task.fields else LINE_AFTER):
                    bars.update(task_id, shown=True)
                    console.print(Text(_line(task)), soft_wrap=True)

        watcher = threading.Thread(target=show)
        watcher.start()
        try:
            yield lambda steps: bars.advance(task_id, steps)
        finally:
            ended.set()
            watcher.join()
            bars.remove_task(task_id)
            if outermost and bars.live.is_started:
                bars.stop()

    return listener


def _line(task: Task) -> str:
    if not task.time_remaining:
        return f"{task.description}..."
    return f"{task.description}: {task.percentage:.0f}%, about {timedelta(seconds=task.time_remaining)} left"
