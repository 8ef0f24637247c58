"""Checks a request and its reply against an OpenAPI description, of version 2 or 3.0.

It is stricter than OpenAPI in that every field and parameter must be described, since a misspelt
name is the likeliest fault. It is laxer in that a reply may leave out required fields, since the
mocks send little more than the provider reads.
"""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from lab.forge_mock import Json
from lab.web import Request, Response

_TYPES = {"string": str, "integer": int, "boolean": bool, "array": list, "object": dict}
# Both hosts answer any request with these, and list them for only some operations.
_REFUSALS = (401, 403, 404)


class OpenApi:
    def __init__(self, document: Json) -> None:
        self._document = document
        # Version 2 has no way to say that a value may be null.
        self._all_nullable = "swagger" in document
        # A path with fewer parameters is the closer match.
        self._paths = sorted(document["paths"], key=lambda path: path.count("{"))

    def faults(self, request: Request, response: Response, prefix: str = "") -> Iterator[str]:
        """`prefix` is the part of the request's path that the description leaves out."""
        if not (operation := self._find(request.method, request.path.removeprefix(prefix))):
            yield "the operation is not described"
            return
        parameters = [self._resolve(each) for each in operation.get("parameters", ())]
        in_query = {each["name"]: each for each in parameters if each["in"] == "query"}
        for name, text in parse_qsl(request.query):
            if name not in in_query:
                yield f"the parameter {name} is not described"
                continue
            schema = self._resolve(in_query[name].get("schema", in_query[name]))
            value = int(text) if schema["type"] == "integer" and text.isdigit() else text
            yield from self._check(value, schema, name, whole=True)

        if request.body:
            in_body = (each for each in parameters if each["in"] == "body")
            schema = self._schema_in(operation.get("requestBody") or next(in_body, {}))
            yield from self._check(json.loads(request.body), schema, "request", whole=True)

        if described := operation["responses"].get(str(response.status)):
            if (schema := self._schema_in(described)) or response.status < 300:
                body = json.loads(response.body)
                yield from self._check(body, schema, "reply", whole=False)
        elif response.status not in _REFUSALS:
            yield f"the status {response.status} is not described"

    def _find(self, method: str, path: str) -> Json | None:
        for template in self._paths:
            wanted, given = template.split("/"), path.split("/")
            if len(wanted) == len(given) and all(
                a == b or re.fullmatch(r"\{\w+\}", a) for a, b in zip(wanted, given, strict=True)
            ):
                operation: Json | None = self._document["paths"][template].get(method.lower())
                return operation
        return None

    def _resolve(self, node: Json) -> Json:
        while reference := node.get("$ref"):
            node = self._document
            for key in reference.split("/")[1:]:
                node = node[key]
        return node

    def _schema_in(self, holder: Json) -> Json:
        holder = self._resolve(holder)
        return dict(holder.get("content", {}).get("application/json", holder).get("schema", {}))

    def _check(self, value: Any, schema: Json, where: str, *, whole: bool) -> Iterator[str]:
        schema = self._resolve(schema)
        if value is None:
            if not (schema.get("nullable") or self._all_nullable):
                yield f"{where} may not be null"
        elif choices := schema.get("oneOf") or schema.get("anyOf"):
            if all(list(self._check(value, each, where, whole=whole)) for each in choices):
                yield f"{where} fits none of its forms"
        elif type(value) is not _TYPES.get(schema.get("type", "object")):
            yield f"{where} is no {schema.get('type', 'object')}"
        elif value not in schema.get("enum", [value]):
            yield f"{where} may not be {value!r}"
        elif isinstance(value, list):
            for item in value:
                yield from self._check(item, schema["items"], f"{where}[]", whole=whole)
        elif isinstance(value, dict):
            for name in schema.get("required", ()) if whole else ():
                if name not in value:
                    yield f"{where}.{name} is missing"
            for name, item in value.items():
                if described := schema.get("properties", {}).get(name):
                    yield from self._check(item, described, f"{where}.{name}", whole=whole)
                else:
                    yield f"{where}.{name} is not described"
