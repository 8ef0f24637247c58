"""Python values as HCL."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Expression:
    """HCL that is written as it is, such as Expression("var.path")."""

    text: str


def value(item: object) -> str:
    """A literal. Text stays text: "${" in a string starts no interpolation."""
    match item:
        case Expression():
            return item.text
        case str() | Path():
            quoted = json.dumps(str(item), ensure_ascii=False)
            return quoted.replace("${", "$${").replace("%{", "%%{")
        case Mapping():
            return "{ " + ", ".join(f"{value(k)} = {value(v)}" for k, v in item.items()) + " }"
        case list() | tuple():
            return "[" + ", ".join(map(value, item)) + "]"
    return json.dumps(item)


def block(header: str, /, **attributes: object) -> str:
    """block('resource "flux_bootstrap_git" "this"', path="clusters/a")"""
    body = "".join(f"  {name} = {value(item)}\n" for name, item in attributes.items())
    return f"{header} {{\n{body}}}\n"
