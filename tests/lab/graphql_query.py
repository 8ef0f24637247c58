"""Reads one unnamed GraphQL operation whose arguments are all variables."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    arguments: dict[str, str]  # each one's variable, by its name
    selection: "Selection"


Selection = dict[str, Field]


@dataclass(frozen=True)
class Operation:
    kind: str  # "query" or "mutation"
    variables: dict[str, str]  # each one's type, as it is written
    selection: Selection


def parse_operation(text: str) -> Operation:
    """Raises ValueError for anything else, such as a fragment or a literal."""
    tokens: list[str] = re.findall(r"[$\w!]+|[^\s,]", text)

    def take(pattern: str) -> str:
        if not tokens or not re.fullmatch(pattern, tokens[0]):
            raise ValueError(f"expected {pattern} before {' '.join(tokens)!r}")
        return tokens.pop(0)

    def pairs(key: str, value: str) -> dict[str, str]:
        found = {}
        if tokens[:1] == ["("]:
            take(r"\(")
            while tokens[:1] != [")"]:
                name, _ = take(key), take(":")
                found[name.lstrip("$")] = take(value).lstrip("$")
            take(r"\)")
        return found

    def selection() -> Selection:
        fields = {}
        if tokens[:1] == ["{"]:
            take("{")
            while tokens[:1] != ["}"]:
                name = take(r"\w+")
                fields[name] = Field(pairs(r"\w+", r"\$\w+"), selection())
            take("}")
        return fields

    operation = Operation(take("query|mutation"), pairs(r"\$\w+", r"\w+!?"), selection())
    if tokens:
        raise ValueError(f"{' '.join(tokens)!r} follows the operation")
    return operation
