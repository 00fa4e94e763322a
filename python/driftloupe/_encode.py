"""Objects in memory as the files that the core reads. Nothing is written to a disk.

No library is imported unless the user has given one of its objects.
"""

import io
import json
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from ._error import DriftloupeError

Held: TypeAlias = tuple[str, bytes]
# A name, a size, and a function from an offset and a length to those bytes.
Lent: TypeAlias = tuple[str, int, Callable[[int, int], bytes]]

_PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B"}
_TIFF_MODES = {"I", "F", "I;16L"}


def _failed(name: str, error: Exception, remedy: str) -> DriftloupeError:
    return DriftloupeError(name, f"cannot be read ({str(error).rstrip('.')})", remedy)


def as_array(name: str, values: object) -> Any:
    try:
        import numpy

        if hasattr(values, "filled") and numpy.ma.is_masked(values):
            values = numpy.ma.filled(numpy.ma.asarray(values, float), numpy.nan)
        return numpy.asarray(values)
    except ImportError as error:
        raise _failed(name, error, "Install NumPy, or give a dict for each row") from error
    except (TypeError, ValueError, RuntimeError) as error:
        raise _failed(name, error, "Give an array that numpy.asarray takes") from error


def npy(name: str, array: Any) -> Lent:
    """The core reads the array where it lies, a part at a time."""
    from numpy.lib import format as layout

    if array.dtype.kind not in "biuf":
        cause = f"holds values of type {array.dtype}"
        raise DriftloupeError(name, cause, "Give an array of numbers, or a DataFrame")
    array = array if array.flags.c_contiguous else array.copy(order="C")
    file = io.BytesIO()
    layout.write_array_header_1_0(file, layout.header_data_from_array_1_0(array))
    head, body = file.getvalue(), memoryview(array.reshape(-1).view("uint8"))

    def read(offset: int, length: int) -> bytes:
        start, end = (max(at - len(head), 0) for at in (offset, offset + length))
        return head[offset : offset + length] + body[start:end]

    return f"{name}.npy", len(head) + len(body), read


def npz(name: str, members: Mapping[Any, object]) -> Held:
    arrays = {str(key): as_array(f"{name}[{key!r}]", value) for key, value in members.items()}
    import numpy

    file = io.BytesIO()
    # pandas holds strings as objects, which NumPy would pickle.
    plain = {key: it.astype(str) if it.dtype.kind in "OT" else it for key, it in arrays.items()}
    numpy.savez(file, **plain)
    return f"{name}.npz", file.getvalue()


def image(name: str, picture: Any) -> Held:
    """Without loss, and with the EXIF data that gives its orientation, camera and date."""
    file, kind = io.BytesIO(), "tiff" if picture.mode in _TIFF_MODES else "png"
    try:
        picture.load()
        if kind == "tiff":
            picture.save(file, kind, compression="raw")
        else:
            plain = picture if picture.mode in _PNG_MODES else picture.convert("RGB")
            exif = picture.info.get("exif", b"")
            plain.save(file, kind, compress_level=0, exif=exif, icc_profile=None)
    except (OSError, ValueError, AssertionError) as error:
        raise _failed(name, error, "Give an open image, or the path of its file") from error
    return f"{name}.{kind}", file.getvalue()


def is_gap(value: object) -> bool:
    """None, a NaN, or one of pandas' missing values."""
    nan = isinstance(value, numbers.Real) and value != value
    return value is None or nan or type(value).__name__ in ("NAType", "NaTType")


def _cell(value: Any) -> object:
    """For a value that JSON lacks, such as NumPy's numbers, or a date."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def records(name: str, rows: Iterable[Mapping[Any, object]]) -> Held:
    lines = (
        json.dumps({str(key): None if is_gap(it) else it for key, it in row.items()}, default=_cell)
        for row in rows
    )
    return f"{name}.jsonl", "\n".join(lines).encode()


def table(name: str, frame: Any) -> Held:
    """A table of pandas, Polars or Arrow. Of an index, only times count."""
    file = io.BytesIO()
    if len(frame) == 0:
        raise DriftloupeError(name, "has no rows", "Give some samples")
    if hasattr(frame, "write_parquet"):
        try:
            frame.write_parquet(file, compression="uncompressed")
        except Exception as error:
            raise _failed(name, error, "Leave out any column of Python objects") from error
        return f"{name}.parquet", file.getvalue()
    if hasattr(type(frame), "to_pandas"):
        try:
            frame = frame.to_pandas()
        except ImportError as error:
            raise _failed(name, error, "Install pandas") from error
    frame = frame.set_axis([str(column) for column in frame.columns], axis="columns")
    times = str(frame.index.name or "timestamp")
    if frame.index.dtype.kind == "M" and times not in frame.columns:
        frame = frame.reset_index(names=times)
    try:
        frame.to_parquet(file, index=False, compression=None)
    except (ImportError, TypeError, ValueError, NotImplementedError):
        # pandas can be installed without PyArrow, which also refuses columns of mixed types.
        return f"{name}.csv", frame.to_csv(index=False).encode(errors="replace")
    return f"{name}.parquet", file.getvalue()
