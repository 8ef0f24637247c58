"""Flux reads a built-in kind into its Go type before it applies it, which loses unknown fields."""

import re

from lab.kube_api import Api, ApiError, Object
from lab.stand_in.drift import set_field

# Kubernetes' own groups either have no dot, or are one of these followed by ".k8s.io".
_DOTTED_GROUPS = (
    "admissionregistration certificates coordination discovery events flowcontrol.apiserver "
    "networking node rbac.authorization resource scheduling storage"
)
_SENT_AS_WRITTEN = ("ClusterRole", "Role")


def drop_unknown_fields(api: Api, obj: Object, refusal: ApiError) -> bool:
    """Removes the fields for which an apply of `obj` was refused. Returns whether it removed any.

    The stand-in has no Go types, so it has the API server name the fields, in a strict dry run.
    """
    if "field not declared in schema" not in str(refusal) or not _is_read_into_a_type(obj):
        return False
    path = api.resource_of(obj).path(namespace=obj["metadata"].get("namespace", ""))
    unknown = []
    try:
        api.call("POST", f"{path}?dryRun=All&fieldValidation=Strict", obj)
    except ApiError as error:
        unknown = re.findall(r'unknown field "([^"]+)"', str(error))
    for field in unknown:
        set_field(obj, re.findall(r"[^.\[\]]+", field), None)
    return bool(unknown)


def _is_read_into_a_type(obj: Object) -> bool:
    group = obj["apiVersion"].rpartition("/")[0]
    is_built_in = "." not in group or group.removesuffix(".k8s.io") in _DOTTED_GROUPS.split()
    return is_built_in and obj["kind"] not in _SENT_AS_WRITTEN
