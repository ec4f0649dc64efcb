"""Loads what templates may import, since a confined process can open no file."""

import importlib
import sys
import time

import yaml

import draws

# What Deployment Manager had loaded. As there, an import of the user's cannot replace one of these.
RESERVED = """
    base64 collections copy encodings hashlib io ipaddress json math os random re six string sys time uuid yaml zipfile
""".split()

ALSO_OFFERED = """
    __future__ abc binascii bisect calendar contextlib csv dataclasses datetime decimal enum fnmatch functools
    gzip heapq hmac itertools logging numbers operator pprint secrets shlex six.moves.urllib.parse struct
    textwrap traceback types typing unicodedata urllib.parse warnings zlib
""".split()

# The libraries above import these only when they first need them.
LAZILY_IMPORTED = """
    _strptime encodings.ascii encodings.base64_codec encodings.cp437 encodings.cp1252 encodings.hex_codec
    encodings.idna encodings.latin_1 encodings.punycode encodings.raw_unicode_escape encodings.unicode_escape
    encodings.utf_8_sig encodings.utf_16 encodings.utf_16_be encodings.utf_16_le jinja2.constants jinja2.debug
""".split()


def preload() -> None:
    for name in RESERVED + ALSO_OFFERED + LAZILY_IMPORTED:
        importlib.import_module(name)
    time.localtime()  # Reads the time zone.
    allow_load_without_loader()
    draws.install()
    sys.path.clear()


def allow_load_without_loader() -> None:
    """PyYAML 6 made the loader a required argument; templates were written for 5."""
    yaml.load.__defaults__ = yaml.load_all.__defaults__ = (yaml.SafeLoader,)
