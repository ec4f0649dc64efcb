"""Renders Jinja templates, and notes which line of which file made each line of the text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import jinja2
import yaml
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing

from draws import DRAWS


class Mark(str):
    """An empty piece of output that says where the next piece comes from."""

    file: str
    line: int
    literal: bool


def new_mark(file: str, line: int, literal: bool) -> Mark:
    mark = Mark()
    mark.file, mark.line, mark.literal = file, line, literal
    return mark


class Nothing(str):
    """The empty piece of output that an undefined value gives."""

    name: str
    is_key: bool


class TracedUndefined(jinja2.Undefined):
    def __str__(self) -> str:
        nothing = Nothing()
        nothing.name = str(self._undefined_name)
        nothing.is_key = self._undefined_obj is not missing
        return nothing


class Template(jinja2.Template):
    def _get_default_module(self, *context: Any) -> Any:
        """Runs the top level of a file that is imported. Jinja2 keeps the result for all who import it."""
        with DRAWS.loading(self.name):
            return super()._get_default_module(*context)


class MarkingGenerator(CodeGenerator):
    """Puts a Mark before each piece of output. What a macro prints counts as the line that calls it."""

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        if frame.buffer is not None:
            super().visit_Output(node, frame)
            return
        for child in node.nodes:
            literal = isinstance(child, nodes.TemplateData)
            self.writeline(f"yield environment.new_mark(name, {child.lineno}, {literal})")
            super().visit_Output(nodes.Output([child], lineno=child.lineno), frame)


class JinjaTemplates:
    def __init__(self, imports: dict[str, str], confined: bool) -> None:
        self.imports = imports
        self.environment = (jinja2.Environment if confined else SandboxedEnvironment)(
            loader=jinja2.FunctionLoader(self.source), auto_reload=False, undefined=TracedUndefined
        )
        self.environment.code_generator_class = MarkingGenerator
        self.environment.template_class = Template
        self.environment.extend(new_mark=new_mark)
        self.environment.filters["yaml"] = to_yaml

    def source(self, name: str) -> tuple[str, str, None] | None:
        return (self.imports[name], name, None) if name in self.imports else None

    def render(self, name: str, resource: dict[str, Any], properties: Any, env: dict[str, str]) -> dict[str, Any]:
        variables = {**resource, "properties": {} if properties is None else properties}
        variables.update(env=env, imports=self.imports)
        pieces = list(self.environment.get_template(name).generate(variables))
        return {"text": "".join(pieces), "undefined": undefined_in(pieces), **origins(name, pieces)}


def to_yaml(value: object) -> str:
    return yaml.safe_dump(value, default_flow_style=False)


def undefined_in(pieces: list[str]) -> list[dict[str, object]]:
    return [
        {"file": mark.file, "line": mark.line, "name": piece.name, "isKey": piece.is_key}
        for mark, piece in zip(pieces, pieces[1:])
        if isinstance(piece, Nothing) and isinstance(mark, Mark)
    ]


def origins(template: str, pieces: Iterable[str]) -> dict[str, object]:
    """Gives, for each line of the text, the line of its first visible character, and the file if it is another."""
    lines = [1]
    files: dict[int, str] = {}
    mark, blank = new_mark(template, 1, False), True
    for piece in pieces:
        if isinstance(piece, Mark):
            mark = piece
            continue
        for offset, text in enumerate(piece.split("\n")):
            if offset:
                lines.append(0)
            if offset or blank:
                lines[-1] = mark.line + offset if mark.literal else mark.line
                blank = not text.strip()
                if mark.file != template:
                    files[len(lines)] = mark.file
                else:
                    files.pop(len(lines), None)
    return {"lines": lines, "files": files}
