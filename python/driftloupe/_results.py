"""What each job gives back. Their parts are in `types`."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from . import _core, _data, types
from ._build import build
from ._error import DriftloupeError
from ._notebook import framed

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

    from ._core import Outcome

    Values: TypeAlias = NDArray[float32]
else:
    Values = Any

Row: TypeAlias = dict[str, Any]


class _Result:
    if TYPE_CHECKING:
        _outcome: Outcome

    @classmethod
    def _of(cls, outcome: "Outcome") -> Self:
        result = build(cls, json.loads(outcome["json"]))
        object.__setattr__(result, "_outcome", outcome)
        return result

    def to_dict(self) -> dict[str, Any]:
        """As plain values, which `json.dump` takes."""
        return json.loads(self._outcome["json"])


class _Drawn(_Result):
    if TYPE_CHECKING:

        @property
        def shown(self) -> types.Shown: ...
        @property
        def summary(self) -> str: ...

    def to_html(self) -> str:
        """One page that loads nothing and has no scripts."""
        return self._outcome["html"]

    def _repr_html_(self) -> str:
        return framed(self.to_html(), self.shown.headline, self.summary)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.shown.headline}. {self.summary}>"


class _Tabled(_Drawn):
    def to_csv(self) -> str:
        """One long table, with the columns `part`, `item`, `field` and `value`."""
        return _core.csv(self._outcome["json"])


def _row(record: Row, *unpacked: str) -> Row:
    """A record's plain values, then those of some of its parts."""
    parts = [record, *(record[key] or {} for key in unpacked)]
    plain = ((key, it) for part in parts for key, it in part.items() if key not in unpacked)
    return {key: it for key, it in plain if not isinstance(it, list | dict)}


def _even(rows: list[Row], *parts: str) -> list[Row]:
    """With the same keys in all, and none for the parts that only a whole record can hold."""
    keys = dict.fromkeys(key for row in rows for key in row if key not in parts)
    return [{key: row.get(key) for key in keys} for row in rows]


class Report(_Tabled, types.Report):
    """Whether the target has drifted, how much, where and why. Start at `verdict`."""

    @property
    def summary(self) -> str:
        return self.verdict.summary

    @cached_property
    def scored(self) -> list[types.DriftedSample]:
        """Every usable sample of the target, most drifted first. `samples` has only the top."""
        return [build(types.DriftedSample, it) for it in json.loads(self._listed())]

    def _listed(self) -> str:
        scored = self._outcome["scored"]
        return scored if scored != "[]" else json.dumps(self.to_dict()["samples"])

    def rows(self) -> list[Row]:
        """A row for each of `scored`, for a DataFrame. `position` is its place in the target."""
        return _even([_row(it) for it in json.loads(self._listed())], "nearest")

    def samples_to_csv(self) -> str:
        return _core.samples_csv(self._listed())


class Stress(_Tabled, types.Stress):
    """How a model fares as its images are perturbed at rising strength."""

    def rows(self) -> list[Row]:
        """A row for the clean samples, then one for each shift and strength."""
        result = self.to_dict()
        points = [result["clean"], *(it for curve in result["curves"] for it in curve["points"])]
        rows = [_row(point, "perturbation", "drift", "quality") for point in points]
        return _even(rows, "interval", "scores", "followed")


class Ranking(_Tabled, types.Ranking):
    """Models in order of how well they suit a target."""

    def rows(self) -> list[Row]:
        """A row for each model, best first."""
        return _even([_row(it) for it in self.to_dict()["models"]], "interval", "scores")


class Timeline(_Tabled, types.Timeline):
    """Drift window by window."""

    def rows(self) -> list[Row]:
        """A row for each window."""
        rows = [_row(it, "drift") for it in self.to_dict()["windows"]]
        return _even(rows, "interval", "accuracy")


class Repair(_Drawn, types.Repair):
    """A model with the target's BatchNorm statistics, or the reason for having none."""

    @property
    def model(self) -> bytes | None:
        """The new `.onnx` file, unless the repair was declined."""
        return next(iter(self._outcome["files"]), None)

    def rows(self) -> list[Row]:
        """A row for each layer."""
        return self.to_dict()["layers"]

    def save(self, path: _data.Path) -> None:
        """Writes the new model, whole or not at all."""
        name = _data.path("path", path)
        if self.model is None:
            cause = "was not written, since the repair was declined"
            raise DriftloupeError(name, cause, self.summary.rstrip("."))
        _core.save(name, self.model)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Profile(_Result):
    """It stands for its data in any later check with the same model and recipe."""

    used: int
    """How many samples it covers."""
    recipe: types.Recipe
    notes: list[str]
    skipped: list[types.Skipped]
    skipped_count: int

    def __bytes__(self) -> bytes:
        return self._outcome["files"][0]

    def save(self, path: _data.Path) -> None:
        """Writes it whole or not at all."""
        _core.save(_data.path("path", path), bytes(self))

    def __repr__(self) -> str:
        return f"<Profile: {self.used:,} samples, {self.skipped_count:,} skipped>"


@dataclass(frozen=True, eq=False)
class Attributed:
    name: str
    values: Values = field(repr=False)
    """Shaped like the model's input without the batch axis, or tokens × width for a text."""


@dataclass(frozen=True, repr=False, eq=False)
class Attributions:
    """Gradient × input for each usable sample, in name order."""

    samples: list[Attributed]
    skipped: list[types.Skipped]

    @classmethod
    def _of(cls, outcome: "Outcome") -> Self:
        import numpy

        result, files = json.loads(outcome["json"]), outcome["files"][::-1]
        # Each is copied to make it writable, and its bytes are then let go.
        outcome["files"].clear()
        samples = [
            Attributed(it["name"], numpy.frombuffer(files.pop(), "f4").reshape(it["shape"]).copy())
            for it in result["samples"]
        ]
        return cls(samples, [build(types.Skipped, it) for it in result["skipped"]])

    def to_dict(self) -> dict[str, Any]:
        """As plain values, which `json.dump` takes."""
        samples = [{"name": it.name, "values": it.values.tolist()} for it in self.samples]
        return {"samples": samples, "skipped": [dict(vars(it)) for it in self.skipped]}

    def __repr__(self) -> str:
        return f"<Attributions: {len(self.samples):,} samples, {len(self.skipped):,} skipped>"
