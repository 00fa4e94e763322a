"""What a user gives as data or as a model, sorted into paths and files in memory."""

import numbers
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, SupportsBytes, TypeAlias

from . import _encode
from ._error import DriftloupeError, unwanted


class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


class ImageLike(Protocol):
    def getbands(self) -> tuple[str, ...]: ...


class ArrayLike(Protocol):
    def __array__(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = Path | bytes | ModelProto
"""The path of an `.onnx` file or of its folder, the file's bytes, or an `onnx.ModelProto`."""
Data: TypeAlias = Path | SupportsBytes | ImageLike | ArrayLike | Iterable[Any]
"""Paths, a profile, an array, a DataFrame, a list of samples, or a dict of these by folder."""
File: TypeAlias = str | _encode.Held | _encode.Lent

_KINDS = "Give paths, a profile, an array, a DataFrame, or a list of PIL images or of strings"
_SAMPLES = "Give a PIL image, an image file's bytes or Path, an array, a text or a row"
# So many strings of a list are looked for on the disk.
_PROBED = 20


def _is_image(value: object) -> bool:
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(value, pillow.Image)


def _is_frame(value: object) -> bool:
    return any(
        hasattr(type(value), it) for it in ("write_parquet", "select_dtypes", "column_names")
    )


def _is_numeric(value: object) -> bool:
    """A number, a row of them or an array."""
    if isinstance(value, list | tuple):
        return len(value) > 0 and _is_numeric(value[0])
    return isinstance(value, numbers.Real) or hasattr(value, "__array__") and not _is_frame(value)


def _is_pair(value: object) -> bool:
    return isinstance(value, list | tuple) and [isinstance(it, str) for it in value] == [True, True]


def _are_paths(items: list[Any]) -> bool:
    if any(isinstance(item, os.PathLike) for item in items):
        return True
    probed = items[:_PROBED]
    return 2 * sum(isinstance(it, str) and os.path.exists(it) for it in probed) > len(probed)


def path(subject: str, given: object) -> str:
    if not isinstance(given, str | os.PathLike):
        raise unwanted(subject, given, "Give a path")
    return os.path.expanduser(os.fsdecode(given))


def model(subject: str, given: object) -> File:
    if hasattr(given, "SerializeToString"):
        given = given.SerializeToString()
    if isinstance(given, bytes | bytearray | memoryview):
        return f"{subject}.onnx", bytes(given)
    if isinstance(given, str | os.PathLike):
        return path(subject, given)
    raise unwanted(subject, given, "Export it to ONNX, and give the file's path or its bytes")


def files(name: str, data: object) -> list[File]:
    """`name` is that of the argument. Files in memory are named after it."""
    return _files(name, name, data)


def whole_files(name: str, data: object) -> list[File]:
    """Where strings can only be paths."""
    if isinstance(data, str | bytes | bytearray | memoryview) or not isinstance(data, Iterable):
        data = [data]
    return _each(name, _some(name, list(data)))


def sample(name: str, given: Any) -> File:
    """One sample of a stream, where a string is always a text."""
    if getattr(given, "ndim", None) == 1 and hasattr(given, "to_dict"):
        given = given.to_dict()
    try:
        return _samples("sample", "sample", [given])[0]
    except DriftloupeError as error:
        raise DriftloupeError(name, error.cause, _SAMPLES) from error


def _some(subject: str, items: list[Any]) -> list[Any]:
    if not items:
        raise DriftloupeError(subject, "is empty", "Give at least one item")
    return items


def _files(folder: str, stem: str, data: object) -> list[File]:
    """Samples that are a file each go into `folder`, and others into one file called `stem`."""
    if single := _single(stem, data):
        return [single]
    if isinstance(data, Mapping):
        return [_encode.npz(stem, data)] if "x" in data else _folders(folder, data)
    if hasattr(data, "__array__"):
        array = _encode.as_array(folder, data)
        if array.dtype.kind in "OUT" and array.ndim > 0:
            return _samples(folder, stem, array.tolist())
        if hasattr(data, "to_frame"):
            return [_encode.table(stem, data.to_frame())]
        return [_encode.npy(stem, array)]
    if not isinstance(data, Iterable) or hasattr(data, "read"):
        raise unwanted(folder, data, _KINDS)
    items = list(data)
    return _each(folder, items) if _are_paths(items) else _samples(folder, stem, items)


def _single(name: str, data: object) -> File | None:
    if isinstance(data, str | os.PathLike):
        return path(name, data)
    if _is_image(data):
        return _encode.image(name, data)
    if _is_frame(data):
        return _encode.table(name, data)
    if isinstance(data, bytearray | memoryview | SupportsBytes):
        return name, bytes(data)
    return None


def _each(folder: str, items: list[Any]) -> list[File]:
    found = []
    for at, item in enumerate(items):
        if not (file := _single(f"{folder}/{at}", item)):
            remedy = "Give a list of images, strings, arrays, dicts or paths, all of one kind"
            raise unwanted(f"{folder}[{at}]", item, remedy)
        found.append(file)
    return found


def _samples(folder: str, stem: str, items: list[Any]) -> list[File]:
    def all_are(test: Callable[[Any], bool]) -> bool:
        return all(map(test, items))

    _some(folder, items)
    if any(isinstance(it, str) for it in items):
        for at, item in enumerate(items):
            if not isinstance(item, str) and not _encode.is_gap(item):
                raise unwanted(f"{folder}[{at}]", item, "Give strings alone, or none")
        return [_encode.records(stem, ({"text": it} for it in items))]
    if all_are(_is_pair):
        return [_encode.records(stem, ({"text": a, "text_pair": b} for a, b in items))]
    if all_are(lambda item: isinstance(item, Mapping)):
        return [_encode.records(stem, items)]
    if all_are(_is_numeric):
        arrays = [_encode.as_array(f"{folder}[{at}]", item) for at, item in enumerate(items)]
        if len({array.shape for array in arrays}) == 1:
            return [_encode.npy(stem, _encode.as_array(folder, arrays))]
        if len(arrays) == 2 and arrays[1].shape == arrays[0].shape[:1]:
            remedy = 'Give them as {"x": samples, "y": labels}'
            raise DriftloupeError(folder, "seems to be samples and their labels", remedy)
        return [_encode.npy(f"{folder}/{at}", it[None]) for at, it in enumerate(arrays)]
    return _each(folder, items)


def _folders(folder: str, members: Mapping[Any, Any]) -> list[File]:
    found = []
    for key, data in _some(folder, list(members.items())):
        subject = f"{folder}[{key!r}]"
        if _is_column(data):
            remedy = "Give columns as a DataFrame, or samples as x and their labels as y"
            raise DriftloupeError(subject, "is a column of numbers", remedy)
        inside = _files(f"{folder}/{key}", f"{folder}/{key}/samples", data)
        if any(isinstance(file, str) for file in inside):
            remedy = "Give the paths as one list. Their own folders are the classes or groups"
            raise DriftloupeError(subject, "holds a path", remedy)
        found += inside
    return found


def _is_column(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return len(data) > 0 and isinstance(data[0], numbers.Real)
    if not hasattr(data, "__array__") or len(getattr(data, "shape", ())) != 1:
        return False
    return _encode.as_array("a column", data).dtype.kind in "biuf"
