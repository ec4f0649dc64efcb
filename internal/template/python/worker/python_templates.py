"""Runs Python templates. Their imports and open() see the uploaded files."""

from __future__ import annotations

import builtins
import errno
import io
import posixpath
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType, SimpleNamespace
from typing import IO, Any

from draws import DRAWS
from preload import RESERVED

ENTRY_POINTS = ("generate_config", "GenerateConfig")


class TemplateError(Exception):
    """A mistake that belongs to a template as a whole."""


def module_name(upload: str) -> str:
    return posixpath.normpath(upload).removesuffix(".py").replace("/", ".").removesuffix(".__init__")


class PythonTemplates:
    """Also the finder and loader that make the upload a/b.py the module a.b."""

    def __init__(self, imports: dict[str, str]) -> None:
        self.imports = imports
        self.uploads = {module_name(name): name for name in imports if name.endswith(".py")}
        self.packages = {name.rsplit(".", up)[0] for name in self.uploads for up in range(1, name.count(".") + 1)}
        self.templates: dict[str, ModuleType] = {}

    def install(self) -> None:
        """Puts the uploads before the loaded modules, so that a user's queue.py or types.py is the one imported."""
        shadowed = {name.partition(".")[0] for name in self.uploads}.difference(RESERVED)
        if not shadowed.isdisjoint(sys.modules):
            for name in [name for name in sys.modules if name.partition(".")[0] in shadowed]:
                del sys.modules[name]
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        upload = self.uploads.get(name)
        is_package = name in self.packages or (upload or "").endswith("/__init__.py")
        return self.spec(name, upload, is_package) if upload or is_package else None

    def spec(self, name: str, upload: str | None, is_package: bool) -> ModuleSpec:
        return ModuleSpec(name, self, origin=upload, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        upload = module.__spec__ and module.__spec__.origin
        if upload:
            vars(module).update(__file__=upload, __builtins__={**vars(builtins), "open": self.open})
            with DRAWS.loading(upload):
                exec(compile(self.imports[upload], upload, "exec", dont_inherit=True), vars(module))

    def open(self, name: str, mode: str = "r", *_args: object, **_options: object) -> IO[Any]:
        text = self.imports.get(name, self.imports.get(posixpath.normpath(name)))
        if set(mode) & set("wax+"):
            raise PermissionError(errno.EACCES, "templates cannot write files", name)
        if text is None:
            raise FileNotFoundError(errno.ENOENT, "not among the imports", name)
        return io.BytesIO(text.encode()) if "b" in mode else io.StringIO(text)

    def load(self, upload: str) -> ModuleType:
        if upload not in self.templates:
            name = module_name(upload)
            module = module_from_spec(self.spec(name, upload, False))
            registered = sys.modules.setdefault(name, module) is module
            try:
                self.exec_module(module)
            finally:
                if registered:  # Classes look their module up while they are defined.
                    del sys.modules[name]
            self.templates[upload] = module
        return self.templates[upload]

    def render(self, name: str, properties: Any, env: dict[str, str]) -> dict[str, Any]:
        module = self.load(name)
        function = next((getattr(module, entry) for entry in ENTRY_POINTS if hasattr(module, entry)), None)
        if function is None:
            raise TemplateError("a Python template must define generate_config(context)")
        result = function(SimpleNamespace(properties=properties, env=env, imports=self.imports))
        code = getattr(function, "__code__", None)
        line = code.co_firstlineno if code and code.co_filename == name else 0
        return {"text" if isinstance(result, str) else "value": result, "line": line}
