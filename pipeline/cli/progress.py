"""Progress bars on a terminal. A log file gets a line at the start instead."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, DownloadColumn, Progress, ProgressColumn, TaskID, TextColumn, TimeRemainingColumn

from .display import printable, progress_bar


def _bar(*columns: ProgressColumn) -> Progress:
    return progress_bar(TextColumn("{task.description}", markup=False), BarColumn(), *columns, TimeRemainingColumn())


@contextmanager
def share_progress(description: str, *, announce: bool = True) -> Iterator[Callable[[int, int], None]]:
    with _bar() as bar:
        if bar.disable and announce:
            print(description, file=sys.stderr)
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def download_progress() -> Iterator[Callable[[str, int, int | None], None]]:
    """A bar stands only while its file comes in."""
    bar = _bar(DownloadColumn())
    tasks: dict[str, TaskID] = {}

    def show(name: str, done: int, size: int | None) -> None:
        if name not in tasks:
            print(f"Downloading {printable(name)}" + (f" ({size / 1e6:,.1f} MB)" if size else ""), file=sys.stderr)
            for task in tasks.values():
                bar.update(task, visible=False)
            tasks[name] = bar.add_task("", total=size, completed=done)
            bar.start()
        bar.update(tasks[name], completed=done, total=size)
        if done == size and not bar.disable:
            bar.stop()

    try:
        yield show
    finally:
        if not bar.disable:
            bar.stop()
