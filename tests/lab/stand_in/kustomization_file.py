"""Reads the kustomization file at a Kustomization's own path, as kustomize-controller does.

The controller rewrites that one file before it builds. So there, and in no base below it, unknown
fields are dropped, the case of a field's name is free, and a number may stand for text.
"""

from typing import Any

import yaml

from lab.kube_api import Object, parse_yaml
from lab.stand_in.status import Failure


def _texts(names: str) -> Object:
    return dict.fromkeys(names.split(), str)


def _as_written(names: str) -> Object:
    return dict.fromkeys(names.split())


# A shape is `str`, a list of one shape, a dictionary of fields, or None for "left to kustomize".
_TEXT_MAP = {"*": str}
_TARGET = _as_written("group version kind name namespace") | _texts(
    "labelSelector annotationSelector"
)
_PATCH = _texts("path patch") | {"target": _TARGET, "options": None}
_IMAGE = _texts("name newName newTag tagSuffix digest")
_GENERATOR = _as_written("name namespace behavior literals files envs env options type")
_LABELS = {"pairs": _TEXT_MAP} | _as_written("includeSelectors includeTemplates fields")
_LISTS = (
    "resources bases components crds configurations generators transformers validators "
    "buildMetadata patchesStrategicMerge"
)
_FILE = {
    **_texts("apiVersion kind namespace namePrefix nameSuffix"),
    **{name: [str] for name in _LISTS.split()},
    **dict.fromkeys(("openapi", "commonLabels", "commonAnnotations"), _TEXT_MAP),
    **_as_written("replacements vars sortOptions helmGlobals helmCharts"),
    "metadata": _texts("name namespace") | {"labels": _TEXT_MAP, "annotations": _TEXT_MAP},
    "labels": [_LABELS],
    "patches": [_PATCH],
    "patchesJson6902": [_PATCH],
    "images": [_IMAGE],
    "imageTags": [_IMAGE],
    "replicas": [{"name": str, "count": None}],
    "configMapGenerator": [_GENERATOR],
    "secretGenerator": [_GENERATOR],
    "generatorOptions": {"labels": _TEXT_MAP, "annotations": _TEXT_MAP}
    | _as_written("disableNameSuffixHash immutable"),
}


def read_leniently(text: bytes) -> Object:
    try:
        return dict(_fit(next(iter(parse_yaml(text)), {}), _FILE))
    except (yaml.YAMLError, TypeError) as error:
        raise Failure("BuildFailed", f"error unmarshaling the kustomization: {error}") from error


def _fit(value: Any, shape: Any) -> Any:
    match shape, value:
        case (None, _) | (_, None):
            return value
        case type(), float():
            return repr(value).removesuffix(".0")
        case type(), int():
            return str(value).lower()
        case type(), str():
            return value
        case [item], list():
            return [_fit(entry, item) for entry in value]
        case {"*": item}, dict():
            return {key: _fit(entry, item) for key, entry in value.items()}
        case dict(), dict():
            names = {name.lower(): name for name in shape}
            return {
                name: _fit(entry, shape[name])
                for key, entry in value.items()
                if entry is not None and (name := names.get(str(key).lower()))
            }
    raise TypeError(f"cannot unmarshal {value!r}")
