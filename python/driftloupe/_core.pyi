"""The extension module in python/src."""

from os import PathLike
from typing import Self, TypedDict, final, type_check_only

from ._data import File
from ._progress import Controls
from ._request import Inputs

__all__ = ["VERSION", "Monitor", "csv", "main", "merge", "run", "samples_csv", "save"]

VERSION: str

@type_check_only
class Outcome(TypedDict):
    json: str
    html: str
    scored: str
    files: list[bytes]
    warnings: list[str]

@final
class Monitor:
    def __new__(cls, job: str, inputs: Inputs, controls: Controls) -> Self: ...
    def push(self, name: str, sample: File) -> str | None: ...

def run(job: str, thumbnails: bool, inputs: Inputs, controls: Controls) -> Outcome: ...
def merge(profiles: list[File], controls: Controls) -> Outcome: ...
def main(arguments: list[str]) -> int: ...
def save(path: str | PathLike[str], content: bytes) -> None: ...
def csv(result: str) -> str: ...
def samples_csv(samples: str) -> str: ...
