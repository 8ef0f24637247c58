"""Holds the calls that a mock has served to its host's own description of the API."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import yaml

from lab.forge_mock import Call, Json
from lab.graphql_schema import GraphqlSchema
from lab.openapi import OpenApi
from lab.programs import folder_named_by, tools_bin

# GitLab's generator calls a field a string if the source gives no type. These are the types in the
# examples of its REST documentation.
_GITLAB_TYPES: Json = {
    "source_project_id": {"type": "integer"},
    "target_project_id": {"type": "integer"},
    "labels": {"type": "array", "items": {"type": "string"}},
    "has_conflicts": {"type": "boolean"},
    "merge_when_pipeline_succeeds": {"type": "boolean"},
}


@dataclass(frozen=True)
class Description:
    rest: OpenApi
    graphql: GraphqlSchema | None = None

    def faults(self, calls: Iterable[Call], prefix: str) -> list[str]:
        """Leaves out the calls that a test answered in the mock's place."""
        found = set()
        for call in (call for call in calls if call.is_modelled):
            request, response = call.request, call.response
            if self.graphql and request.path.endswith("/graphql"):
                faults = self.graphql.faults(json.loads(request.body), json.loads(response.body))
            else:
                faults = self.rest.faults(request, response, prefix)
            found |= {f"{request.method} {request.path}: {fault}" for fault in faults}
        return sorted(found)


def _github() -> Description | None:
    folder = tools_bin().parents[1] / "descriptions"
    files = folder / "api.github.com.json", folder / "schema.json"
    if not all(file.is_file() for file in files):
        return None
    rest, graphql = (json.loads(file.read_bytes()) for file in files)
    return Description(OpenApi(rest), GraphqlSchema(graphql))


def _gitlab() -> Description | None:
    folder = folder_named_by("FLUX_TEST_DATA")
    if not folder or not (file := folder / "gitlab/openapi_v2.yaml").is_file():
        return None
    document = yaml.load(file.read_bytes(), yaml.CSafeLoader)
    schemas = document["definitions"]
    for entity in "API_Entities_MergeRequest", "API_Entities_MergeRequestBasic":
        schemas[entity]["properties"].update(_GITLAB_TYPES)
    # Descriptions from before version 17.11 lack this name, and call the list a single request.
    merging = schemas["putApiV4ProjectsIdMergeRequestsMergeRequestIidMerge"]
    merging["properties"].setdefault("auto_merge", {"type": "boolean"})
    listed = document["paths"]["/api/v4/projects/{id}/merge_requests"]["get"]["responses"]["200"]
    if "$ref" in listed["schema"]:
        listed["schema"] = {"type": "array", "items": listed["schema"]}
    return Description(OpenApi(document))


@cache
def description_of(kind: str) -> Description | None:
    """None if it is not on this machine. docs/testing.md says where each comes from."""
    return {"github": _github, "gitlab": _gitlab}[kind]()
