"""On a CPU, XLA frees its scratch memory after each training step, and faulting it in again takes 40% of the next."""

import ctypes
import platform
from importlib.util import find_spec

_M_ARENA_MAX, _M_MMAP_MAX, _M_TRIM_THRESHOLD = -8, -4, -1
_ACCELERATOR_PACKAGES = ("libtpu", "jax_plugins")


def keep_freed_memory() -> None:
    """The process gets one heap, which never shrinks. Call before JAX starts its threads, or each has its own."""
    if platform.libc_ver()[0] == "glibc" and not any(map(find_spec, _ACCELERATOR_PACKAGES)):
        for setting, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(setting, value)
