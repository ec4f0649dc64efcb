"""Answers one expansion's requests to render a template: a line of JSON in, a line of JSON out."""

from __future__ import annotations

import datetime
import json
import traceback
from collections.abc import Iterable, Mapping
from typing import IO, Any

import jinja2

import python2
from draws import DRAWS
from jinja_templates import JinjaTemplates
from python_templates import PythonTemplates, TemplateError

LONGEST_MESSAGE = 2000
OUT_OF_MEMORY = b'{"outOfMemory": true}\n'


def serve(requests: IO[bytes], replies: IO[bytes], confined: bool) -> None:
    session = None
    try:
        for line in requests:
            request = json.loads(line)
            session = session or Session(request["imports"], confined)
            replies.write(session.answer(request))
            replies.flush()
    except MemoryError:
        replies.write(OUT_OF_MEMORY)
        replies.flush()


class Session:
    def __init__(self, imports: dict[str, str], confined: bool) -> None:
        self.names = frozenset(imports)
        self.jinja = JinjaTemplates(imports, confined)
        self.python = PythonTemplates(imports)
        self.python_installed = False

    def answer(self, request: dict[str, Any]) -> bytes:
        DRAWS.begin(request["key"], request["moduleKey"])
        try:
            return encode(self.render(request) | DRAWS.report())
        except MemoryError:
            raise
        except BaseException as error:  # sys.exit() is a template's way to fail too.
            return encode({"problem": self.describe(python2.unmasked(error), request["template"])})

    def render(self, request: dict[str, Any]) -> dict[str, Any]:
        name = request["template"]
        if not name.endswith(".py"):
            return self.jinja.render(name, request["resource"], request["properties"], request["env"])
        if not self.python_installed:
            self.python.install()
            self.python_installed = True
        return self.python.render(name, request["properties"], request["env"])

    def describe(self, error: BaseException, template: str) -> dict[str, object]:
        """Gives the innermost place in the user's files, and the user's calls that led there."""
        places = [
            (frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in self.names
        ]
        message = f"{type(error).__name__}: {error}".removesuffix(": ")
        if isinstance(error, SyntaxError) and error.filename in self.names:
            places.append((str(error.filename), error.lineno or 0))
            message = f"{type(error).__name__}: {error.msg}"
        elif isinstance(error, jinja2.TemplateNotFound):
            message = f'"{error.name}" is not among the imports'
        elif isinstance(error, (jinja2.TemplateError, TemplateError)):
            message = getattr(error, "message", None) or str(error)
        elif isinstance(error, ModuleNotFoundError):
            message += "; a template can import the config's imports and a part of the standard library"
        code = self.line_of(error) if isinstance(error, SyntaxError) else ""
        *callers, (file, line) = dict.fromkeys(places[-10:]) or [(template, 0)]
        message = " ".join(message[:LONGEST_MESSAGE].split())
        message += python2.hint(f"{message}\n{code}")
        message += "".join(f", called from {name}:{number}" for name, number in reversed(callers))
        return {"file": file, "line": line, "message": message}

    def line_of(self, error: SyntaxError) -> str:
        lines = self.python.imports.get(str(error.filename), "").split("\n")
        return "".join(lines[(error.lineno or 1) - 1 : error.lineno])


def encode(reply: object) -> bytes:
    try:
        return json.dumps(reply, default=as_json, allow_nan=False, separators=(",", ":")).encode() + b"\n"
    except (TypeError, ValueError) as error:
        raise TemplateError(f"the result is not plain data: {error}") from None


def as_json(value: object) -> object:
    if isinstance(value, (bytes, bytearray)):
        return value.decode()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"it holds a value of type {type(value).__name__}")
