"""Finds out whether the data that an ONNX model sees has drifted, how much, where and why.

report = driftloupe.check(model="model.onnx", target="today", reference="validation")
print(report.verdict.summary)
"""

from . import _core, types
from ._data import Data, Model
from ._error import DriftloupeError
from ._jobs import attribute, check, merge, profile, rank, repair, stress, timeline
from ._monitor import Monitor, monitor
from ._progress import Progress
from ._request import Settings
from ._results import (
    Attributed,
    Attributions,
    Profile,
    Ranking,
    Repair,
    Report,
    Stress,
    Timeline,
)

__version__: str = _core.VERSION
__all__ = [
    "Attributed",
    "Attributions",
    "Data",
    "DriftloupeError",
    "Model",
    "Monitor",
    "Profile",
    "Progress",
    "Ranking",
    "Repair",
    "Report",
    "Settings",
    "Stress",
    "Timeline",
    "attribute",
    "check",
    "merge",
    "monitor",
    "profile",
    "rank",
    "repair",
    "stress",
    "timeline",
    "types",
]
