"""How far a job has come: told to a callback, and drawn in a terminal or a notebook."""

import html
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypedDict

from ._build import build
from ._error import unwanted
from .types import EarlyVerdict

OnVerdict = Callable[[EarlyVerdict], object]

# A notebook's bar first appears after so long, and is then drawn no more often.
_SECONDS = 0.3


@dataclass(frozen=True)
class Progress:
    stage: str
    """What is being observed, such as `target`."""
    done: int
    total: int
    """The samples of this pass. A job may make several, each counted from 0."""


class Control(TypedDict, total=False):
    threads: int | None
    """By default, one for each core."""
    progress: bool
    """Whether to draw a bar in a terminal or a notebook. By default it is drawn."""
    on_progress: Callable[[Progress], object] | None
    """Is called on the caller's thread. An exception from it stops the job."""


@dataclass
class Controls:
    """As python/src/watch.rs reads it."""

    threads: int | None
    bar: bool
    on_progress: Callable[[str, int, int], None]
    on_verdict: Callable[[str], None]


class _NotebookBar:
    def __init__(self) -> None:
        self._due = time.monotonic() + _SECONDS
        self._handle: Any = None

    def show(self, progress: Progress) -> None:
        from IPython.display import display

        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _SECONDS
        text = f"{progress.stage} {progress.done:,}/{progress.total:,}"
        bar = f"<progress value='{progress.done}' max='{progress.total}'></progress>"
        bundle = {"text/html": f"{bar} {html.escape(text)}", "text/plain": text}
        if self._handle is None:
            self._handle = display(bundle, raw=True, display_id=True)
        else:
            self._handle.update(bundle, raw=True)

    def clear(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def controls(given: Control, on_verdict: OnVerdict | None = None) -> Iterator[Controls]:
    callback, drawn = given.get("on_progress"), bool(given.get("progress", True))
    for name, function in (("on_progress", callback), ("on_verdict", on_verdict)):
        if function is not None and not callable(function):
            raise unwanted(name, function, "Give a function, or leave it out")
    notebook = _NotebookBar() if drawn and _in_notebook() else None

    def tell(stage: str, done: int, total: int) -> None:
        if notebook:
            notebook.show(Progress(stage, done, total))
        if callback is not None:
            callback(Progress(stage, done, total))

    def announce(verdict: str) -> None:
        if on_verdict is not None:
            on_verdict(build(EarlyVerdict, json.loads(verdict)))

    try:
        yield Controls(given.get("threads"), drawn and not notebook, tell, announce)
    finally:
        if notebook:
            notebook.clear()
