"""Expands ${...} as Flux does, which is close to Bash. $name without braces is left alone."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

_SPECIAL = re.compile(r"\$[${]")
_HEAD = re.compile(r"(#?)(\w+)(:[-=?+]|[=:]|\^\^?|,,?|##?|%%?|/[/#%]?|(?=\}))")
_DEFAULTS = ("=", ":=", ":-", ":?", ":+")  # Flux gives all five the same meaning


def expand(text: str, values: Mapping[str, str], *, strict: bool) -> str:
    """Raises ValueError for bad syntax and, if `strict`, for an unset variable with no default."""
    output, position = "", 0
    while found := _SPECIAL.search(text, position):
        output += text[position : found.start()]
        if found[0] == "$$":
            value, position = "$", found.end()
        else:
            value, position = _expression(text, found.end(), values, strict)
        output += value
    return output + text[position:]


def _expression(text: str, start: int, values: Mapping[str, str], strict: bool) -> tuple[str, int]:
    """The value of the expression whose "${" ends at `start`, and the position after its "}"."""
    if not (head := _HEAD.match(text, start)):
        named = re.match(r"\w", text[start : start + 1])
        raise ValueError("missing closing brace" if named else "unable to parse variable name")
    wants_length, name, operator = head.groups()
    argument, position = "", head.end()
    while not text.startswith("}", position):
        if position == len(text):
            raise ValueError("missing closing brace")
        if text.startswith("${", position):
            inner, position = _expression(text, position + 2, values, strict)
        else:
            inner, position = text[position], position + 1
        argument += inner
    if strict and name not in values and operator not in _DEFAULTS:
        raise ValueError(f'variable not set (strict mode): "{name}"')
    value = values.get(name, "")
    result = str(len(value.encode())) if wants_length else _operate(value, operator, argument)
    return result, position + 1


def _operate(value: str, operator: str, argument: str) -> str:
    if operator in _DEFAULTS:
        return value or argument
    match operator:
        case "^" | "^^" | "," | ",,":
            end = 1 if len(operator) == 1 else len(value)
            return (value[:end].upper() if "^" in operator else value[:end].lower()) + value[end:]
        case ":":
            if not (numbers := re.fullmatch(r"(\d+)(?::(\d+))?", argument)):
                return value
            return value[int(numbers[1]) :][: int(numbers[2]) if numbers[2] else None]
        case "#" | "##" | "%" | "%%":
            sizes = range(1, len(value) + 1)
            cuts = [
                (value[:n], value[n:]) if "#" in operator else (value[-n:], value[:-n])
                for n in (sizes if len(operator) == 1 else reversed(sizes))
            ]
            return next((rest for cut, rest in cuts if fnmatchcase(cut, argument)), value)
        case "/" | "//" | "/#" | "/%":
            return _replace(value, operator, argument)
    return value


def _replace(value: str, operator: str, argument: str) -> str:
    """What is looked for is plain text, and not a pattern as it is in Bash."""
    if not (parts := re.fullmatch(r"((?:\\.|[^/\\])+)/+(.*)", argument)):
        raise ValueError("bad substitution")
    old, new = (re.sub(r"\\([/\\])", r"\1", part) for part in parts.groups())
    if operator == "/#":
        return new + value.removeprefix(old) if new and value.startswith(old) else value
    if operator == "/%":
        return value.removesuffix(old) + new if new and value.endswith(old) else value
    return value.replace(old, new, 1 if operator == "/" else -1)
