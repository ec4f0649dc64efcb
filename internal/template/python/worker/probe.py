"""Prints where this Python is, where it finds modules, and what the worker would miss in it."""

import sys

# The current folder is the user's project, and may hold a template named json.py or yaml.py.
sys.path[:] = [folder for folder in sys.path if folder]

import json
import os
from importlib.util import find_spec

NEEDED = {"jinja2": "Jinja2", "yaml": "PyYAML", "six": "six", "_ctypes": "ctypes"}

missing = [package for module, package in NEEDED.items() if find_spec(module) is None]
if sys.hexversion < 0x03090000:
    missing.append("version 3.9")
path = [os.path.abspath(folder) for folder in sys.path]
version = sys.version.split()[0]
print(json.dumps({"executable": os.path.abspath(sys.executable), "version": version, "path": path, "missing": missing}))
