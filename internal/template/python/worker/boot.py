"""Loads the worker's modules from standard input, as the gateway is one file with nothing beside it."""

import json
import sys
import types

settings = json.load(sys.stdin)
sys.path[:] = settings["path"]
# Each module comes after those that it imports.
NAMES = ("confine", "draws", "preload", "python2", "jinja_templates", "python_templates", "serve", "zygote")
for name in NAMES:
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(settings["modules"][name], f"<worker {name}>", "exec"), vars(module))
ours = {name: sys.modules.pop(name) for name in NAMES}
ours["zygote"].main(settings["limits"])
