"""A timeline for samples that arrive one at a time."""

import itertools
import json
from typing import Unpack

from . import _core, _data, types
from ._build import build
from ._data import Data, Model
from ._progress import controls
from ._request import Settings, inputs, request


class Monitor:
    """Takes an endless stream in bounded memory. `monitor` makes one."""

    def __init__(self, core: _core.Monitor) -> None:
        self._core, self._numbers = core, itertools.count(1)

    def push(self, sample: object, name: str | None = None) -> types.TimelineWindow | None:
        """The finding, if this sample fills a window. An error loses this sample alone.

        A sample is a PIL image, an image file's bytes or `Path`, an array without the batch axis,
        a text, or a row as a dict or a Series.
        """
        number = next(self._numbers)
        name = f"sample {number}" if name is None else str(name)
        finding = self._core.push(name, _data.sample(name, sample))
        return None if finding is None else build(types.TimelineWindow, json.loads(finding))


def monitor(
    *,
    model: Model | None = None,
    reference: Data | None = None,
    window: int | None = None,
    **settings: Unpack[Settings],
) -> Monitor:
    """Start to watch a stream, in windows of 20 samples by default.

    Without a reference, the first 100 samples serve. Without a model too, they must be images.
    """
    files = inputs(settings, model)
    files.target = [] if reference is None else _data.files("reference", reference)
    job = request("monitor", settings, {"window": window})
    with controls(settings) as control:
        return Monitor(_core.Monitor(job, files, control))
