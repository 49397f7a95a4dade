"""The user's data folder, and files that are built there once."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock


def home() -> Path:
    return Path(os.environ.get("ONTORIM_HOME") or platformdirs.user_data_dir("ontorim", appauthor=False)).expanduser()


def publish(path: Path, build: Callable[[Path], object], *, replace: bool = False) -> Path:
    """Has `build` write the file under a scratch name, so that no process ever opens half of it."""
    if replace or not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.with_name(path.name + ".part")
        with FileLock(path.with_name(path.name + ".lock")):
            if replace or not path.exists():
                try:
                    build(scratch)
                    if scratch.is_file():
                        with scratch.open("r+b") as file:
                            os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
                    scratch.replace(path)
                finally:
                    if scratch.is_file():
                        scratch.unlink()
    return path


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """A file that can be rebuilt at any time. `name` must change whenever its content would."""
    return publish(cache_path(name), build)


def cache_path(name: str) -> Path:
    return home().absolute() / "cache" / name


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]
