"""Keeps glibc from holding on to freed memory. Other systems' allocators give it back by themselves."""

import ctypes
import platform

EVERY_S = 5

_M_ARENA_MAX = -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share() -> None:
    """By default each thread has a heap of its own, which stays as large as it ever was."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 2)


def trim() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
