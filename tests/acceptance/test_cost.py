"""What goes over the wire follows what changed, and not the size of what is installed."""

import json

import pytest

from lab import crowd
from lab.fleet import SMALL
from lab.latency import SlowLink
from lab.site import PLAIN_OVERRIDE
from lab.web import Response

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
    # How often a CRD is looked at depends on the server. test_kube.py holds the pace of that.
    polls = [r for r, _ in wire if r.method == "GET" and "/customresourcedefinitions/" in r.path]
    assert len(wire) - len(polls) <= 56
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


def test_requests_that_go_together_share_one_connection(lab, site):
    site.apply(**SMALL)
    link = lab.own(SlowLink(site.cluster.port, 0.02))
    site.kubernetes = {
        "host": f"https://127.0.0.1:{link.port}",
        "cluster_ca_certificate": site.cluster.ca_pem,
        "token": site.cluster.tokens["client"],
    }
    site.configure(**SMALL)
    site.cluster.audit.clear()

    site.assert_plan_is_empty()

    requests = [request.uri for request in site.cluster.audit.requests()]
    assert len(requests) == len(set(requests)) > 10
    assert link.connections == 1


def test_a_whole_life_reads_few_of_the_objects_in_a_busy_cluster(site, wire):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {{name: s{}, namespace: flux-system}}\n"
    settings = SMALL | {
        "additional_files": {"secrets.yaml": "---\n".join(map(secret.format, range(6)))},
        "kustomization_override": PLAIN_OVERRIDE + "- secrets.yaml\n",
    }
    for kind in "ClusterRole", "ConfigMap", "Secret", "ServiceAccount":
        crowd.add_crowd(site.cluster, kind, 1000)
    crowd.add_crowd(site.cluster, "Deployment", 5, "default")

    site.apply(**settings)
    site.apply(**settings, interval="2m")
    assert crowd.NAME.encode() not in bodies(wire)

    # To keep the namespace, it is enough to see the first page of what others put there.
    assert "and more" in site.terraform.destroy().warning_text
    site.assert_flux_is_gone()
    assert [request.target for request, _ in wire if "continue=" in request.query] == []
    assert crowd.SECRET_VALUE.encode() not in bodies(wire)
    assert not any(
        crowd.NAME.encode() in reply.body
        for request, reply in wire
        if "/namespaces/flux-system/" not in request.path
    )


def test_a_proxy_that_refuses_lists_of_metadata_is_asked_for_whole_objects(lab, site):
    proxy = lab.faulty_api(site.cluster)
    pass_on, refused = proxy.serve, []

    def serve(request, exchange):
        if "PartialObjectMetadataList" in request.headers.get("Accept", ""):
            refused.append(request.path)
            exchange.reply(Response(400, b"no kind PartialObjectMetadataList is registered"))
        else:
            pass_on(request, exchange)

    proxy.serve = serve
    site.kubernetes = {"config_path": proxy.kubeconfig}
    site.apply(**SMALL)

    assert site.terraform.destroy().warnings == []

    site.assert_flux_is_gone()
    assert site.cluster.api.get("Namespace", "flux-system") is None
    assert any(path.endswith("/secrets") for path in refused)
