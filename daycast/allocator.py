"""Keeps freed memory in the process."""

import ctypes
import platform
from importlib.util import find_spec

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -2, -3, -4, -8
_NEVER = -1
_ACCELERATOR_PACKAGES = ("libtpu", "jax_plugins")


def keep_freed_memory() -> None:
    """glibc gives each large array back to the system, and faulting the next one in doubles a CPU forecast's time."""
    _set_in_glibc({_TRIM_THRESHOLD: 2**30, _TOP_PAD: 2**27, _MMAP_THRESHOLD: 2**25})


def keep_training_memory() -> None:
    """A CPU's training step frees a buffer too large for a thread's own heap, so all threads get the main one.

    Call it before JAX starts them. With an accelerator the buffer is there, and the loader's threads keep their heaps.
    The heap may come to hold that buffer twice, which only a small model can afford.
    """
    if not any(map(find_spec, _ACCELERATOR_PACKAGES)):
        _set_in_glibc({_ARENA_MAX: 1, _MMAP_MAX: 0, _TRIM_THRESHOLD: _NEVER})


def _set_in_glibc(settings: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for setting, value in settings.items():
            ctypes.CDLL(None).mallopt(setting, value)
