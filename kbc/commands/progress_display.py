"""Bars on a terminal; elsewhere a line for each stage that proves slow, and then one every half minute."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, Task, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.text import Text

from kbc.runtime.progress import Advance, Listener

BAR_AFTER, LINE_AFTER, LINE_EVERY = 0.5, 5, 30  # seconds


class _Remaining(TimeRemainingColumn):
    """Nothing until there is an estimate."""

    def render(self, task: Task) -> Text:
        return Text() if task.time_remaining is None else super().render(task) + " left"


def progress_display() -> Listener:
    console, lock = Console(stderr=True), threading.Lock()
    bars = Progress(
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        _Remaining(compact=True),
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,
    )

    @contextmanager
    def listener(description: str, total: int | None) -> Iterator[Advance]:
        with lock:  # threads report the stages within theirs
            outermost = not bars.tasks
            bars.add_task(description if outermost else f"  {description}", total=total, visible=False)
            task = bars.tasks[-1]
        bars.advance(task.id, 0)  # the estimate needs a first sample
        ended = threading.Event()

        def show() -> None:
            if console.is_interactive:
                if not ended.wait(BAR_AFTER):
                    bars.update(task.id, visible=True)
                    bars.start()
            elif outermost:
                pause = LINE_AFTER
                while not ended.wait(pause):
                    console.print(Text(_line(bars.tasks)), soft_wrap=True)
                    pause = LINE_EVERY

        watcher = threading.Thread(target=show, daemon=True)
        watcher.start()
        try:
            yield lambda steps: bars.advance(task.id, steps)
        finally:
            ended.set()
            watcher.join()
            with lock:
                bars.remove_task(task.id)
                if not bars.tasks and bars.live.is_started:
                    bars.stop()

    return listener


def _line(tasks: list[Task]) -> str:
    """The outermost stage, with the broadest estimate that there is."""
    known = next((task for task in tasks if task.time_remaining), None)
    if known is None:
        return f"{tasks[0].description}..."
    step = "" if known is tasks[0] else f"; {known.description.strip()}"
    left = timedelta(seconds=known.time_remaining or 0)
    return f"{tasks[0].description}{step}: {known.percentage:.0f}%, about {left} left"
