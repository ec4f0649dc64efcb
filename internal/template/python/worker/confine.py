"""Takes from the process everything but computing and the descriptors that it holds."""

from __future__ import annotations

import base64
import ctypes
import errno
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable
from typing import TypedDict

PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
PR_SET_NO_NEW_PRIVS = 38
PR_GET_SECCOMP = 21
SECCOMP_MODE_FILTER = 2
INSTRUCTION_SIZE = 8

LIBC = ctypes.CDLL(None, use_errno=True)


class Limits(TypedDict):
    cpuSeconds: int
    memoryBytes: int
    filter: str | None


class FilterProgram(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def confine(limits: Limits) -> bool:
    """Returns False if the system has no seccomp. Any other failure raises."""
    lower_limit(resource.RLIMIT_CORE, 0)
    lower_limit(resource.RLIMIT_CPU, limits["cpuSeconds"])
    if sys.platform != "darwin":  # macOS refuses to limit the address space.
        lower_limit(resource.RLIMIT_AS, limits["memoryBytes"])
    if limits["filter"] is None or not has_seccomp():
        return False
    instructions = base64.b64decode(limits["filter"])
    program = FilterProgram(len(instructions) // INSTRUCTION_SIZE, instructions)
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program))
    self_test()
    return True


def lower_limit(kind: int, value: int) -> None:
    _, ceiling = resource.getrlimit(kind)
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def has_seccomp() -> bool:
    try:
        prctl(PR_GET_SECCOMP)
    except OSError as error:
        return error.errno != errno.EINVAL
    return True


def prctl(option: int, first: int = 0, second: int = 0) -> None:
    if LIBC.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))) < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"prctl({option}): {os.strerror(code)}")


def self_test() -> None:
    attempts: dict[str, Callable[[], object]] = {
        "open a file": lambda: os.open("/", os.O_RDONLY),
        "open a socket": lambda: socket.socket(socket.AF_UNIX),
        "send a signal": lambda: os.kill(os.getpid(), 0),
        "start a process": lambda: os.fork() or os._exit(0),
    }
    for what, attempt in attempts.items():
        try:
            attempt()
        except PermissionError:
            continue
        raise RuntimeError(f"the worker can still {what}")
