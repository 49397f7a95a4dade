"""How many cores to use, and spreading work over them. `torch.set_num_threads` and OMP_NUM_THREADS set the number."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def claim_threads() -> int:
    """Call before running torch. A worker process takes one thread: its siblings need the other cores, and torch's
    thread pool hangs in the fork of a process that has used it."""
    if multiprocessing.parent_process() is not None and torch.get_num_threads() > 1:
        torch.set_num_threads(1)
    return torch.get_num_threads()


def map_in_threads(function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """For functions that release the interpreter lock. No thread outlives the call, so forking stays safe."""
    threads = min(claim_threads(), len(items))
    if threads <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
