"""What goes over the wire follows what changed, and not the size of what is installed."""

import json

import pytest

from lab.site import PLAIN_OVERRIDE

IN_THE_SCHEMA = b"Only the schema says this."
CRD = f"""\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: widgets.example.com}}
spec:
  group: example.com
  scope: Namespaced
  names: {{kind: Widget, plural: widgets}}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {{openAPIV3Schema: {{type: object, description: {IN_THE_SCHEMA.decode()}}}}}
"""


@pytest.fixture
def wire(lab, site):
    """Each request of the provider's to the API server, with its reply."""
    proxy = lab.faulty_api(site.cluster)
    site.kubernetes = {"config_path": proxy.kubeconfig}
    return proxy.passed_on


def applied(wire):
    objects = (
        json.loads(request.body)
        for request, _ in wire
        if "apply-patch" in request.headers.get("Content-Type", "")
    )
    return [(obj["kind"], obj["metadata"]["name"]) for obj in objects]


def bodies(wire):
    return b"".join(request.body + reply.body for request, reply in wire)


def test_first_bootstrap_sends_each_object_once_and_little_else(site, wire):
    site.apply(wait_for="none")  # how often a wait looks depends on the machine

    assert len(applied(wire)) == len(set(applied(wire))) == len(site.state["objects"]) + 1
    assert len(wire) <= 60
    assert [request.path for request, _ in wire if "openapi" in request.path] == []
    assert b"last-applied-configuration" not in bodies(wire)


def test_plan_and_change_move_no_schema_and_only_what_changed(site, wire):
    settings = {
        "additional_files": {"crd.yaml": CRD},
        "kustomization_override": PLAIN_OVERRIDE + "- crd.yaml\n",
    }
    site.apply(**settings)
    assert IN_THE_SCHEMA in bodies(wire)
    wire.clear()

    site.assert_plan_is_empty()
    site.apply(**settings, controllers={"helm-controller": {"concurrent": 8}})

    assert applied(wire) == [("Deployment", "helm-controller")]
    assert b"widgets.example.com" in bodies(wire)
    assert IN_THE_SCHEMA not in bodies(wire)
    assert b"openAPIV3Schema" not in bodies(wire)
