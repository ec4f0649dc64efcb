"""Makes every source of randomness read from a keyed stream, so that the same key gives the same values."""

from __future__ import annotations

import contextlib
import hashlib
import os
import random
import uuid
from collections.abc import Iterator
from typing import Any

FLOAT_BITS = 53


class Stream:
    """Stored deployments depend on the bytes that a key gives, so they never change."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.reads = 0

    def read(self, size: int) -> bytes:
        self.reads += 1
        return hashlib.shake_256(f"{self.reads}:{self.key}".encode()).digest(size)


class Draws:
    """The streams of the template instance that is running."""

    def __init__(self) -> None:
        self.module_key = ""
        self.stream = Stream("")
        self.module_drew = False
        self.seeded_by_module = False

    def begin(self, key: str, module_key: str) -> None:
        self.module_key = module_key
        self.stream = Stream(key)
        self.module_drew = False
        if not self.seeded_by_module:  # A seed that an instance set ends with it.
            SHARED.seed()

    def report(self) -> dict[str, bool]:
        return {"drew": self.stream.reads > 0, "moduleDrew": self.module_drew}

    @contextlib.contextmanager
    def loading(self, file: str) -> Iterator[None]:
        """Gives a file its own stream while it loads, so that it does not matter which instance needs it first."""
        outer = self.stream
        was_seeded = SHARED.seeded
        self.stream = Stream(f"{self.module_key}:{file}")
        try:
            yield
        finally:
            self.module_drew |= self.stream.reads > 0
            self.seeded_by_module |= SHARED.seeded and not was_seeded
            self.stream = outer


class Generator(random.Random):
    """Reads the current stream until it is given a seed. From then on it is Python's usual generator."""

    seeded = False

    def seed(self, a: Any = None, version: int = 2) -> None:
        self.seeded = a is not None
        self.gauss_next = None
        if self.seeded:
            super().seed(a, version)

    def getrandbits(self, k: int) -> int:
        if self.seeded:
            return super().getrandbits(k)
        return int.from_bytes(urandom((k + 7) // 8), "big") >> (-k % 8)

    def random(self) -> float:
        return super().random() if self.seeded else self.getrandbits(FLOAT_BITS) / (1 << FLOAT_BITS)

    def getstate(self) -> tuple[Any, ...]:
        if not self.seeded:
            self.seed(urandom(32))
        return super().getstate()

    def setstate(self, state: tuple[Any, ...]) -> None:
        super().setstate(state)
        self.seeded = True


DRAWS = Draws()
SHARED = Generator()


def urandom(size: int, flags: int = 0) -> bytes:
    return DRAWS.stream.read(size)


def uuid1(node: int | None = None, clock_seq: int | None = None) -> uuid.UUID:
    return uuid.UUID(bytes=urandom(16), version=1)


def install() -> None:
    """The modules secrets and uuid, SystemRandom and Jinja's filter all draw through what this replaces."""
    functions = {name: getattr(SHARED, name) for name in random.__all__ if hasattr(SHARED, name)}
    vars(random).update(functions, Random=Generator, _inst=SHARED, _urandom=urandom)
    vars(os).update(urandom=urandom, getrandom=urandom)
    vars(uuid).update(uuid1=uuid1)
