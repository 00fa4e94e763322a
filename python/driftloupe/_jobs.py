"""The jobs. Each hands its arguments to the core, and `Settings` lists those that all take."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from typing import Unpack

from . import _core, _data, types
from ._data import Data, Model
from ._error import DriftloupeError
from ._progress import Control, OnVerdict, controls
from ._request import Inputs, Settings, inputs, listed, run
from ._results import Attributions, Profile, Ranking, Repair, Report, Stress, Timeline

# More than any target has.
_EVERY_SAMPLE = 2**31


def check(
    *,
    model: Model | None = None,
    target: Data,
    reference: Data | None = None,
    encoder: Model | None = None,
    samples: bool = True,
    thumbnails: bool = False,
    on_verdict: OnVerdict | None = None,
    **settings: Unpack[Settings],
) -> Report:
    """Tell whether the target has drifted, how much, where and why.

    `reference` is data that is known to be good, or its profile. Without one, the target is
    compared with the model's BatchNorm statistics, which gives no p-value. `encoder` is a second
    model for the tests `mmd:encoder` and `ks:encoder`. `samples=False` keeps the scores of the
    `top` samples alone. `thumbnails=True` draws those samples themselves in the report.
    `on_verdict` is called at most once, if drift is certain before all samples are observed.
    """
    files = inputs(settings, model, target=target, reference=reference, encoder=encoder)
    parts = {"looks": bool(thumbnails), "scored": _EVERY_SAMPLE if samples else 0}
    parts["watched"] = on_verdict is not None
    return Report._of(run("check", settings, files, parts, bool(thumbnails), on_verdict))


def profile(
    *,
    model: Model | None = None,
    data: Data,
    encoder: Model | None = None,
    shard: tuple[int, int] | None = None,
    with_attributions: bool = False,
    with_rows: bool = False,
    with_group_names: bool = False,
    **settings: Unpack[Settings],
) -> Profile:
    """Observe a reference once, to check against later.

    With `shard=(i, n)`, only part i of n is observed, counted from 1. Give every shard the same
    data, and `merge` them.
    """
    keep = {
        "with_attributions": with_attributions,
        "with_rows": with_rows,
        "with_group_names": with_group_names,
    }
    files = inputs(settings, model, data=data, encoder=encoder)
    return Profile._of(run("profile", settings, files, {"keep": keep, "shard": shard}))


def merge(profiles: Data, **control: Unpack[Control]) -> Profile:
    """Join all the shards of one profile, or the profiles of different data."""
    for name in control.keys() - Control.__optional_keys__:
        raise DriftloupeError(name, "is no option of merge", "Correct the option")
    with controls(control) as given:
        return Profile._of(_core.merge(_data.whole_files("profiles", profiles), given))


def attribute(*, model: Model, data: Data, **settings: Unpack[Settings]) -> Attributions:
    """Gradient × input for each sample, as NumPy arrays. All are held in memory."""
    if find_spec("numpy") is None:
        raise DriftloupeError("attribute", "needs NumPy, which is not installed", "Install it")
    return Attributions._of(run("attribute", settings, inputs(settings, model, data=data), {}))


def repair(
    *, model: Model, target: Data, reference: Data | None = None, **settings: Unpack[Settings]
) -> Repair:
    """Give a model the BatchNorm statistics of a target, where that would help.

    The target needs samples of every class, and no labels. A reference with labels gives the
    likely accuracy.
    """
    files = inputs(settings, model, target=target, reference=reference)
    return Repair._of(run("repair", settings, files, {}))


def stress(
    *,
    model: Model,
    data: Data,
    reference: Data | None = None,
    shifts: Sequence[types.Shift] | None = None,
    steps: int | None = None,
    strengths: Sequence[float] | None = None,
    share: float | None = None,
    samples: int | None = None,
    **settings: Unpack[Settings],
) -> Stress:
    """Perturb images at rising strength, and see when the model fails and the test notices.

    Each of the `shifts` gets `steps` strengths, or these `strengths`. A point has at most
    `samples` images, of which `share` are perturbed. Without a reference, some of them serve.
    """
    plan = dict(shifts=shifts, steps=steps, strengths=strengths, share=share, samples=samples)
    files = inputs(settings, model, data=data, reference=reference)
    return Stress._of(run("stress", settings, files, {"stress": plan}))


def rank(
    *,
    models: Iterable[Model] | Mapping[str, Model],
    target: Data,
    for_: types.Purpose = "answers",
    **settings: Unpack[Settings],
) -> Ranking:
    """Put models in order of how well they suit a target, or would for fine-tuning.

    A dict gives them their names. One that cannot be run is listed under `skipped`.
    """
    files = inputs(settings, None, target=target)
    parts = {"models": _enter(files, "models", models), "for": for_}
    return Ranking._of(run("rank", settings, files, parts))


def timeline(
    *,
    model: Model | None = None,
    data: Data,
    reference: Data | None = None,
    candidates: Iterable[Model] | Mapping[str, Model] = (),
    by: types.By | None = None,
    window: int | None = None,
    period: types.Period | None = None,
    **settings: Unpack[Settings],
) -> Timeline:
    """Follow a stream window by window, with a rate of false alarms that holds over all of it.

    `by` orders the samples, and a window is so many of them or one `period`. Without a reference,
    the first windows serve. With `candidates`, each window names the model that suits it best.
    """
    files = inputs(settings, None, data=data, reference=reference)
    models = _enter(files, "model", [] if model is None else [model])
    models += _enter(files, "candidates", candidates)
    windows = {"by": by, "window": window, "period": period}
    return Timeline._of(run("timeline", settings, files, {"windows": windows, "models": models}))


def _enter(files: Inputs, subject: str, models: object) -> list[dict[str, str]]:
    """Adds several models to a job's files, and gives their names."""
    named = isinstance(models, Mapping)
    entries = models.items() if isinstance(models, Mapping) else enumerate(listed(subject, models))
    names = []
    for key, model in entries:
        name = str(key) if named else f"{subject}[{key}]"
        files.models.append(file := _data.model(name, model))
        names.append({"name": file if isinstance(file, str) and not named else name})
    return names
