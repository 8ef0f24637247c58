"""Whether an apply would change an object, and the fields that `spec.ignore` leaves alone."""

import copy
import re
from collections.abc import Sequence
from typing import Any

from lab.kube_api import Object

# The steps of a JSON pointer.
FieldPath = list[str]


def ignored_paths(rules: Sequence[Object], obj: Object) -> list[FieldPath]:
    """The paths of each rule whose target is `obj`. A rule with no target is for every object."""
    return [
        [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
        for rule in rules
        if _is_target(rule.get("target", {}), obj)
        for pointer in rule["paths"]
    ]


def has_drifted(live: Object, predicted: Object, ignored: Sequence[FieldPath]) -> bool:
    """Compares all but the status, the ignored fields, and metadata that the server keeps."""

    def compared(obj: Object) -> Object:
        marks = {place: obj["metadata"].get(place, {}) for place in ("labels", "annotations")}
        kept = obj | {"metadata": marks, "status": None}
        kept = copy.deepcopy(kept) if ignored else kept
        for path in ignored:
            set_field(kept, path, None)
        return kept

    return compared(live) != compared(predicted)


def with_live_values(
    obj: Object, live: Object, predicted: Object, ignored: Sequence[FieldPath]
) -> Object:
    """What to apply in place of `obj`, so that no ignored field changes."""
    result = copy.deepcopy(obj) if ignored else obj
    for path in ignored:
        if (value := _field(live, path)) != _field(predicted, path):
            set_field(result, path, value)
    return result


def set_field(obj: Object, path: FieldPath, value: object) -> None:
    """None removes the field. Nothing happens if the field's parent is missing."""
    parent, last = _field(obj, path[:-1]), path[-1]
    if isinstance(parent, dict) and value is None:
        parent.pop(last, None)
    elif isinstance(parent, dict):
        parent[last] = value
    elif isinstance(parent, list) and last.isdigit():
        parent[int(last) : int(last) + 1] = [] if value is None else [value]


def _field(node: Any, path: FieldPath) -> Any:
    for step in path:
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        node = node.get(step) if isinstance(node, dict) else None
    return node


def _is_target(target: Object, obj: Object) -> bool:
    """Each part of an object's identity is matched whole, against a regular expression."""
    meta = obj["metadata"]
    group, _, version = obj["apiVersion"].rpartition("/")
    identity = {
        "group": group,
        "version": version,
        "kind": obj["kind"],
        "name": meta["name"],
        "namespace": meta.get("namespace", ""),
    }
    return (
        all(re.fullmatch(target.get(part) or ".*", value) for part, value in identity.items())
        and _selects(target.get("labelSelector", ""), meta.get("labels", {}))
        and _selects(target.get("annotationSelector", ""), meta.get("annotations", {}))
    )


def _selects(selector: str, labels: Object) -> bool:
    def holds(term: str) -> bool:
        match re.split(r"\s*(!=|==?)\s*", term.strip()):
            case [name, operator, value]:
                return bool(labels.get(name) == value) != (operator == "!=")
            case [name] if "(" not in name:
                return (name.removeprefix("!") in labels) != name.startswith("!")
        raise NotImplementedError(f"the stand-in cannot read the selector {selector}")

    return all(map(holds, filter(None, selector.split(","))))
