"""The core's JSON as the dataclasses of `types`."""

from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

T = TypeVar("T")


@cache
def _hints(kind: Any) -> dict[str, tuple[str, Any]]:
    """Each field's name and type, by its key. A keyword as a name ends in an underscore."""
    hints = get_type_hints(kind)
    return {it.name.removesuffix("_"): (it.name, hints[it.name]) for it in fields(kind)}


def _is_tagged_as(kind: Any, value: dict[str, Any]) -> bool:
    key, (_, tag) = next(iter(_hints(kind).items()))
    return get_origin(tag) is Literal and value.get(key) in get_args(tag)


def _part(kind: Any, value: Any) -> Any:
    if not isinstance(value, list | dict):
        return value
    if is_dataclass(kind):
        return build(kind, value)  # type: ignore[arg-type]
    inner = [it for it in get_args(kind) if it is not NoneType]
    if get_origin(kind) in (Union, UnionType):
        chosen = (it for it in inner if len(inner) == 1 or _is_tagged_as(it, dict(value)))
        return _part(next(chosen), value)
    if isinstance(value, list):
        return [_part(inner[0], it) for it in value]
    return {key: _part(inner[1], it) for key, it in value.items()}


def build(kind: type[T], value: dict[str, Any], **more: object) -> T:
    hints = _hints(kind)  # type: ignore[arg-type]
    return kind(**{hints[key][0]: _part(hints[key][1], it) for key, it in value.items()}, **more)
