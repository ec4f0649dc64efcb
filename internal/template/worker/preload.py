"""Loads what templates may import, since a confined process can open no file."""

import importlib
import sys
import time
from typing import Any

import yaml

# What Deployment Manager documented. An import of the user's cannot replace one of these.
DOCUMENTED = "base64 collections encodings hashlib io ipaddress json math random string sys time yaml zipfile".split()

ALSO_OFFERED = """
    __future__ abc binascii bisect calendar contextlib copy csv dataclasses datetime decimal enum fnmatch functools
    gzip heapq hmac itertools logging numbers operator os pprint re shlex six six.moves.urllib.parse struct textwrap
    traceback types typing unicodedata urllib.parse uuid warnings zlib
""".split()

# The libraries above import these only when they first need them.
LAZILY_IMPORTED = """
    _strptime encodings.ascii encodings.base64_codec encodings.cp437 encodings.cp1252 encodings.hex_codec
    encodings.idna encodings.latin_1 encodings.punycode encodings.raw_unicode_escape encodings.unicode_escape
    encodings.utf_8_sig encodings.utf_16 encodings.utf_16_be encodings.utf_16_le jinja2.constants jinja2.debug
""".split()


def preload() -> None:
    for name in DOCUMENTED + ALSO_OFFERED + LAZILY_IMPORTED:
        importlib.import_module(name)
    time.localtime()  # Reads the time zone.
    allow_load_without_loader()
    sys.path.clear()


def allow_load_without_loader() -> None:
    """PyYAML 6 made the loader a required argument; templates were written for 5."""
    for name in ("load", "load_all"):

        def load(stream: Any, Loader: Any = yaml.SafeLoader, original: Any = getattr(yaml, name)) -> Any:
            return original(stream, Loader)

        setattr(yaml, name, load)
