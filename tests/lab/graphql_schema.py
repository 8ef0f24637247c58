"""Checks a GraphQL request and its reply against the result of an introspection."""

from collections.abc import Iterator
from typing import Any

from lab.forge_mock import Json
from lab.graphql_query import Operation, Selection, parse_operation

_SCALARS = {"Int": int, "Boolean": bool}  # the others that are used here are strings


def _spelling(kind: Json) -> str:
    if kind["kind"] == "NON_NULL":
        return f"{_spelling(kind['ofType'])}!"
    return f"[{_spelling(kind['ofType'])}]" if kind["kind"] == "LIST" else str(kind["name"])


def _by_name(items: list[Json] | None) -> dict[str, Json]:
    return {item["name"]: item for item in items or ()}


def _is_required(argument: Json) -> bool:
    return _spelling(argument["type"]).endswith("!") and argument["defaultValue"] is None


class GraphqlSchema:
    def __init__(self, introspection: Json) -> None:
        self._types = _by_name(introspection["__schema"]["types"])

    def faults(self, request: Json, reply: Json) -> Iterator[str]:
        operation = parse_operation(request["query"])
        for name, kind in operation.variables.items():
            yield from self._value(request["variables"].get(name), kind, f"${name}")
        yield from self._fields(
            operation, operation.selection, operation.kind.title(), reply.get("data")
        )

    def _fields(
        self, operation: Operation, selection: Selection, owner: str, data: Json | None
    ) -> Iterator[str]:
        known = _by_name(self._types[owner]["fields"])
        for name, field in selection.items():
            where = f"{owner}.{name}"
            if name not in known:
                yield f"{where} is not described"
                continue
            arguments, kind = _by_name(known[name]["args"]), _spelling(known[name]["type"])
            for argument in {
                *field.arguments,
                *(a for a in arguments if _is_required(arguments[a])),
            }:
                given = operation.variables.get(field.arguments.get(argument, ""))
                wanted = _spelling(arguments[argument]["type"]) if argument in arguments else "?"
                if given not in (wanted, f"{wanted}!"):
                    yield f"{where}({argument}) takes {wanted}, not {given}"
            if bool(field.selection) != bool(self._types[kind.strip("[]!")]["fields"]):
                yield f"{where} has the wrong kind of selection for {kind}"
            elif field.selection:
                yield from self._fields(
                    operation, field.selection, kind.strip("!"), data and data[name]
                )
            elif data:
                yield from self._value(data[name], kind, where)

    def _value(self, value: Any, kind: str, where: str) -> Iterator[str]:
        described = self._types[kind.rstrip("!")]
        if value is None:
            fits = not kind.endswith("!")
        elif described["kind"] == "ENUM":
            fits = value in _by_name(described["enumValues"])
        elif described["kind"] == "INPUT_OBJECT":
            fields = _by_name(described["inputFields"])
            fits = value.keys() <= fields.keys()
            for name, field in fields.items():
                if name in value or _is_required(field):
                    yield from self._value(
                        value.get(name), _spelling(field["type"]), f"{where}.{name}"
                    )
        else:
            fits = type(value) is _SCALARS.get(described["name"], str)
        if not fits:
            yield f"{where}: {value!r} is no {kind}"
