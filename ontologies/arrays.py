"""Named arrays and a JSON header in one safetensors file, read through a memory map."""

import json
import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

Arrays = dict[str, np.ndarray]
_DTYPES = {"U8": "u1", "I8": "i1", "U16": "<u2", "U32": "<u4", "I32": "<i4", "I64": "<i8"}


def pack(arrays: Arrays, header: dict[str, Any]) -> bytes:
    return safetensors.numpy.save(arrays, {"header": json.dumps(header, sort_keys=True)})


def unpack(buffer: bytes | mmap.mmap) -> tuple[Arrays, dict[str, Any]]:
    """Views into the buffer. The safetensors library itself would copy every array."""
    data_start = 8 + int.from_bytes(buffer[:8], "little")
    entries = json.loads(buffer[8 : min(data_start, 100_000_000)])
    header = json.loads(entries.pop("__metadata__")["header"])
    arrays = {
        name: np.frombuffer(
            buffer, _DTYPES[entry["dtype"]], int(np.prod(entry["shape"])), data_start + entry["data_offsets"][0]
        ).reshape(entry["shape"])
        for name, entry in entries.items()
    }
    return arrays, header


def map_file(path: Path) -> tuple[Arrays, dict[str, Any]]:
    with path.open("rb") as file:
        try:
            return unpack(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except (ValueError, KeyError) as error:
            raise ValueError(f"{path} is damaged; delete it and compile its source again") from error


def join_strings(strings: Iterable[str]) -> np.ndarray:
    """UTF-8, with a NUL after each string."""
    return np.frombuffer("".join([string.replace("\0", " ") + "\0" for string in strings]).encode(), np.uint8)


def split_strings(joined: np.ndarray) -> list[str]:
    return str(joined.data, "utf-8").split("\0")[:-1]


def string_starts(joined: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.flatnonzero(joined == 0) + 1]).astype(np.int64)


class Strings:
    """Random access to joined strings."""

    def __init__(self, joined: np.ndarray, starts: np.ndarray) -> None:
        self._joined, self._starts = joined.data, starts.data

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, row: int) -> str:
        return str(self._joined[self._starts[row] : self._starts[row + 1] - 1], "utf-8")
