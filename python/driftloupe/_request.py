"""A call's arguments as a request to the core, which validates them."""

import json
import math
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _core, _data, types
from ._error import DriftloupeError, unwanted
from ._progress import Control, OnVerdict, controls

if TYPE_CHECKING:
    from ._core import Outcome


class Settings(types.Options, Control, total=False):
    """The keyword arguments that every job takes."""

    companions: Iterable[_data.Path]
    """Files such as a `config.json` that do not lie beside the model."""


_OWN = Settings.__optional_keys__ - types.Options.__optional_keys__


@dataclass
class Inputs:
    """As python/src/inputs.rs reads it."""

    models: list[_data.File]
    companions: list[str]
    target: list[_data.File] = field(default_factory=list)
    reference: list[_data.File] | None = None
    encoder: _data.File | None = None


def inputs(
    settings: Settings,
    model: object,
    *,
    reference: object = None,
    encoder: object = None,
    **target: object,
) -> Inputs:
    """The target comes under the name that the user knows it by."""
    companions = listed("companions", settings.get("companions") or [])
    return Inputs(
        models=[] if model is None else [_data.model("model", model)],
        companions=[_data.path("companions", it) for it in companions],
        target=[file for name, data in target.items() for file in _data.files(name, data)],
        reference=None if reference is None else _data.files("reference", reference),
        encoder=None if encoder is None else _data.model("encoder", encoder),
    )


def listed(subject: str, given: object) -> list[object]:
    if isinstance(given, str | bytes | os.PathLike):
        return [given]
    if not isinstance(given, Iterable):
        raise unwanted(subject, given, "Give a list")
    return list(given)


def options(settings: Settings) -> dict[str, object]:
    return {key: value for key, value in settings.items() if key not in _OWN}


def _plain(name: str, value: Any) -> object:
    """As JSON takes it, with the options' names as the core spells them."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        # These keys are the user's own.
        spell = str if name == "layer_weights" else _camel_case
        return {spell(key): _plain(key, it) for key, it in value.items() if it is not None}
    if isinstance(value, float) and not math.isfinite(value):
        raise DriftloupeError(name, f"{value} is out of range", "Give a finite number")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Iterable):
        return [_plain(name, it) for it in value]
    raise unwanted(name, value, "Correct the option")


def _camel_case(name: object) -> str:
    return re.sub(r"_([a-z])", lambda found: found[1].upper(), str(name))


def request(job: str, settings: Settings, parts: Mapping[str, object]) -> str:
    return json.dumps(_plain(job, {job: {"options": options(settings), **parts}}))


def run(
    job: str,
    settings: Settings,
    files: Inputs,
    parts: Mapping[str, object],
    thumbnails: bool = False,
    on_verdict: OnVerdict | None = None,
) -> "Outcome":
    with controls(settings, on_verdict) as control:
        outcome = _core.run(request(job, settings, parts), thumbnails, files, control)
    for warning in outcome["warnings"]:
        warnings.warn(warning, stacklevel=3)
    return outcome
