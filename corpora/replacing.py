"""Writes an output file without harm to what is there."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path


def refuse_input(path: Path, inputs: Container[Path]) -> None:
    if path.resolve() in inputs:
        raise ValueError(f"{path} is an input; choose another output")


def differing_file(path: Path) -> FileExistsError:
    return FileExistsError(f"{path} exists and differs; choose another folder, or pass --overwrite")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a scratch file, which takes the name `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
