"""Downloads that go on where they stopped, and are not repeated while the publisher's file is unchanged."""

import json
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from filelock import FileLock

from .home import cache_path

_ATTEMPTS = 5  # in a row that bring no new byte
_TIMEOUT = 60
_CHUNK = 2**16
_BROKEN = (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError)

Progress = Callable[[str, int, int | None], object]
"""Hears a file's name, its bytes so far, and its size if known."""


class NotFoundError(ValueError):
    def __init__(self, address: str) -> None:
        super().__init__(f"there is no file at {address}; download the release yourself, and add its files")
        self.address = address


class Downloader:
    """With ONTORIM_MIRROR set, `https://HOST/PATH` is fetched from `MIRROR/HOST/PATH`."""

    def __init__(self, progress: Progress = lambda name, done, size: None) -> None:
        self._progress, self._session = progress, requests.Session()
        # Ranges count the bytes of the file itself, so it must not be compressed on the way.
        self._session.headers.update({"Accept-Encoding": "identity", "User-Agent": "ontorim"})

    def page(self, address: str) -> str:
        try:
            return self._get(address, {}).text
        except requests.RequestException as error:
            raise _unreachable(address, error) from error

    def fetch(self, address: str) -> Path:
        parts = urlsplit(address)
        names = [
            re.sub(r"[^\w=+.-]|^\.", "_", name) for name in (parts.netloc, *unquote(parts.path).split("/")) if name
        ]
        path = cache_path("downloads").joinpath(*names)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial, failures = path.with_name(path.name + ".part"), 0
        with FileLock(path.with_name(path.name + ".lock")):
            while True:
                before = _size(partial)
                try:
                    self._transfer(address, path, partial)
                    return path
                except _BROKEN as error:
                    failures = 0 if _size(partial) > before else failures + 1
                    if failures == _ATTEMPTS or not partial.exists():
                        raise _unreachable(address, error) from error
                    time.sleep(failures / 2)
                except requests.RequestException as error:
                    raise _unreachable(address, error) from error

    def _transfer(self, address: str, path: Path, partial: Path) -> None:
        """The note beside a file holds what the server called its version."""
        note = path.with_name(path.name + ".version")
        known = json.loads(note.read_text() or "{}") if note.exists() else {}
        headers = {}
        if known.get("address") == address and (version := known["tag"] or known["time"]):
            if _size(partial):
                headers = {"Range": f"bytes={_size(partial)}-", "If-Range": version}
            elif path.exists():
                headers = {"If-None-Match": version} if known["tag"] else {"If-Modified-Since": version}
        with self._get(address, headers) as response:
            if response.status_code == 304:
                return
            if "html" in response.headers.get("Content-Type", ""):  # some publishers answer with a page of their own
                raise NotFoundError(address)
            rest = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            is_resumed = response.status_code != 200
            if is_resumed and not (response.status_code == 206 and rest and int(rest[1]) == _size(partial)):
                if "Range" not in headers:
                    raise requests.HTTPError(f"status {response.status_code}")
                partial.unlink()
                return self._transfer(address, path, partial)
            is_encoded = response.headers.get("Content-Encoding", "identity") != "identity"
            unpack = is_encoded and not path.name.endswith(("gz", ".zip"))
            length = "" if unpack else rest[2] if is_resumed and rest else response.headers.get("Content-Length", "")
            size = int(length) if length.isdecimal() else None
            if not is_resumed:
                path.unlink(missing_ok=True)
                partial.write_bytes(b"")
                tag, modified = response.headers.get("ETag", ""), response.headers.get("Last-Modified", "")
                version = {"address": address, "tag": "" if tag.startswith("W/") else tag, "time": modified}
                note.write_text(json.dumps({} if unpack else version))
            with partial.open("ab") as file:
                for chunk in response.raw.stream(_CHUNK, decode_content=unpack):
                    file.write(chunk)
                    self._progress(path.name, file.tell(), size)
            if size is not None and _size(partial) != size:
                raise requests.ConnectionError("the transfer was cut short")
        partial.replace(path)

    def _get(self, address: str, headers: dict[str, str]) -> requests.Response:
        response = self._session.get(_mirrored(address), headers=headers, stream=True, timeout=_TIMEOUT)
        if response.status_code in (404, 410):
            raise NotFoundError(address)
        if response.status_code != 416:  # a range past the end, which `_transfer` deals with
            response.raise_for_status()
        return response


def _mirrored(address: str) -> str:
    mirror = os.environ.get("ONTORIM_MIRROR")
    return (
        f"{mirror.rstrip('/')}/{address.removeprefix('https://')}"
        if mirror and address.startswith("https://")
        else address
    )


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _unreachable(address: str, error: Exception) -> OSError:
    response = getattr(error, "response", None)
    if response is None:
        cause = f"the connection to {urlsplit(_mirrored(address)).netloc} failed"
    else:
        cause = f"{_mirrored(address)} gave the status {response.status_code}"
    return OSError(
        f"cannot download: {cause}. Run the command again to go on from where it stopped, "
        "or download the release elsewhere and add its files"
    )
