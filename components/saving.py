"""What the components share in saving themselves."""

import hashlib
import io
import json
import tempfile
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from shutil import copyfile
from typing import Any, ClassVar, Self

from ontorim.ontologies.home import cached


class Saveable(ABC):
    """spaCy's four serialisation methods, from a folder that holds `settings.json` and any other files."""

    format_version: ClassVar[int] = 1

    @abstractmethod
    def _save(self, folder: Path) -> dict[str, Any]:
        """Writes any files, and returns the settings."""

    @abstractmethod
    def _restore(self, folder: Path, settings: dict[str, Any]) -> None: ...

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        folder = Path(path)
        folder.mkdir(parents=True, exist_ok=True)
        settings = {"format": self.format_version, **self._save(folder)}
        (folder / "settings.json").write_text(json.dumps(settings, indent=1) + "\n", encoding="utf-8")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        folder = Path(path).absolute()
        settings = json.loads((folder / "settings.json").read_text(encoding="utf-8"))
        if (version := settings.pop("format")) not in range(1, self.format_version + 1):
            raise ValueError(f"{folder} has format {version}, which needs a newer Ontorim")
        self._restore(folder, settings)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        buffer = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(buffer, "w") as archive:
            self.to_disk(folder)
            for path in sorted(Path(folder).rglob("*")):
                if path.is_file():
                    archive.writestr(zipfile.ZipInfo(path.relative_to(folder).as_posix()), path.read_bytes())
        return buffer.getvalue()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Unpacks into the cache, since stores are mapped from their files for as long as they are used."""
        name = f"component-{hashlib.sha256(data).hexdigest()[:20]}"
        return self.from_disk(cached(name, zipfile.ZipFile(io.BytesIO(data)).extractall))


def copy_file(source: Path, target: Path) -> None:
    """Safe when the target is the source, or is mapped by a running pipeline."""
    scratch = target.with_name(target.name + ".part")
    copyfile(source, scratch)
    scratch.replace(target)
