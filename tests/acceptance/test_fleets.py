"""Many clusters from one configuration."""

import json
import os
import socket

import pytest

from lab import hcl
from lab.processes import LOOPBACK
from lab.site import PLAIN_OVERRIDE, http_access
from lab.waiting import wait_until

LARGE = bool(os.getenv("FLUX_LARGE_FLEET"))

# Without this, the Fluxes that share an API server keep it busy relabelling each other's CRDs.
SAME_CRDS = f"""{PLAIN_OVERRIDE}patches:
- target: {{kind: CustomResourceDefinition}}
  patch: '[{{"op": "remove", "path": "/metadata/labels/app.kubernetes.io~1instance"}}]'
"""


@pytest.fixture
def configure(terraform, git_http, repository):
    """Writes one resource that ranges over `members`, each a map of the same attributes."""

    def write(members, more="", **shared):
        own = {name: hcl.Expression(f"each.value.{name}") for name in next(iter(members.values()))}
        terraform.write(
            hcl.block('provider "flux"', git=http_access(git_http, repository))
            + hcl.block('resource "flux_bootstrap_git" "fleet"', for_each=members, **own, **shared)
            + more
        )

    return write


def member(cluster, path, **attributes):
    return {"kubernetes": {"config_path": cluster.kubeconfig}, "path": path, **attributes}


def test_one_resource_bootstraps_three_clusters_and_retires_one(
    lab, cluster, second_cluster, configure, terraform, repository, git_http
):
    clusters = {"a": cluster, "b": second_cluster, "c": lab.cluster()}
    fluxes = [lab.flux(each) for each in clusters.values()]
    repository.commit({"README.md": ""})
    members = {name: member(each, f"clusters/{name}") for name, each in clusters.items()}
    configure(members)

    assert terraform.apply().warnings == []

    assert (git_http.counts["fetches"], len(repository.log())) == (1, 4)
    ours = {commit.sha for commit in repository.log()[:3]}
    for name, each in clusters.items():
        root = each.api.get("Kustomization", "flux-system", "flux-system")
        assert root["spec"]["path"] == f"./clusters/{name}"
        assert root["status"]["lastAppliedRevision"].split(":")[1] in ours
    assert terraform.plan().changes == {}

    del members["c"]
    configure(members)
    assert terraform.apply().changes == {'flux_bootstrap_git.fleet["c"]': "delete"}

    assert clusters["c"].api.get("Namespace", "flux-system") is None
    assert {path.split("/")[1] for path in repository.paths()[1:]} == {"a", "b"}
    for flux in fluxes[:2]:
        flux.sync()
        assert flux.pruned == []


@pytest.mark.parametrize(("count", "parallelism"), [(60, 30)] if LARGE else [(20, 20)])
def test_twenty_or_sixty_resources_share_one_fetch_and_few_pushes(
    cluster, second_cluster, configure, terraform, repository, git_http, count, parallelism
):
    # So many API servers would not fit, so each Flux has a namespace, and none of them runs.
    repository.commit({"README.md": ""})
    clusters = cluster, second_cluster
    configure(
        {str(n): member(clusters[n % 2], f"clusters/{n}", namespace=f"n{n}") for n in range(count)},
        components=["source-controller", "kustomize-controller"],
        kustomization_override=SAME_CRDS,
        watch_all_namespaces=False,
        repository_files_mode="digest",
        wait_for="none",
    )

    terraform.apply(f"-parallelism={parallelism}")

    assert git_http.counts["fetches"] == 1
    assert git_http.counts["pushes"] <= count / 4
    assert len(repository.log()) == 1 + count
    assert len(repository.paths()) == 1 + count * 3
    assert [len(each.api.names("GitRepository")) for each in clusters] == [count / 2] * 2
    terraform.plan(f"-parallelism={parallelism}", "-refresh-only")


def test_cluster_that_does_not_answer_delays_only_itself(
    lab, cluster, flux, configure, terraform, repository
):
    with socket.create_server((LOOPBACK, 0)) as silent:
        login = {"cluster_ca_certificate": cluster.ca_pem, "token": cluster.tokens["client"]}
        hosts = {"silent": f"https://{LOOPBACK}:{silent.getsockname()[1]}", "healthy": cluster.url}
        # The hosts are unknown at first, as those of new clusters are, so only the apply connects.
        known_later = hcl.block('resource "terraform_data" "hosts"', input=hosts)
        configure(
            {
                name: {
                    "kubernetes": login
                    | {"host": hcl.Expression(f"terraform_data.hosts.output.{name}")},
                    "path": f"clusters/{name}",
                }
                for name in hosts
            },
            known_later,
        )
        applying = terraform.start_apply()

        def has_finished(name):
            events = map(json.loads, applying.process.output().split("\n")[:-1])
            return any(
                event["type"] in ("apply_complete", "apply_errored") and name in event["@message"]
                for event in events
            )

        wait_until(lambda: has_finished("healthy"), "the healthy member's apply")
        assert not has_finished("silent")
        applying.interrupt()
        assert applying.wait(check=False).exit_code != 0

    assert {path.split("/")[1] for path in repository.paths()} == {"healthy"}
    assert 'flux_bootstrap_git.fleet["healthy"]' in terraform.resources()


def test_one_path_has_one_writer_and_any_number_of_readers(
    lab, cluster, second_cluster, configure, terraform, repository
):
    lab.flux(cluster), lab.flux(second_cluster)
    first = member(cluster, "clusters/shared", git_mode="push")
    second = member(second_cluster, "./clusters/shared/", git_mode="push")
    configure({"a": first, "b": second})
    error = terraform.apply(check=False).error_text
    assert "both write clusters/shared/flux-system" in error
    assert cluster.url in error
    assert second_cluster.url in error
    assert repository.tip() is None

    configure({"a": first})
    terraform.apply()
    terraform.plan('-replace=flux_bootstrap_git.fleet["a"]')  # planned twice, but one resource

    # The first is not planned again at apply time, so the plan is the only chance to see this.
    creating = hcl.block('resource "terraform_data" "cluster"', input=second_cluster.kubeconfig)
    unknown = {"kubernetes": {"config_path": hcl.Expression("terraform_data.cluster.output")}}
    configure({"a": first, "b": second | unknown}, creating)
    assert "a cluster that is not known yet" in terraform.plan(check=False).error_text

    configure({"a": first, "b": member(second_cluster, first["path"], git_mode="read_only")})
    terraform.apply()
    root = second_cluster.api.get("Kustomization", "flux-system", "flux-system")
    assert root["status"]["lastAppliedRevision"].endswith(repository.tip())
    assert len(repository.log()) == 1


def test_path_changes_hands_only_in_two_applies(
    lab, cluster, second_cluster, configure, terraform, repository
):
    fluxes = lab.flux(cluster), lab.flux(second_cluster)

    def place(first, second):
        configure({"a": member(cluster, first), "b": member(second_cluster, second)})

    place("clusters/a", "clusters/b")
    terraform.apply()
    tip = repository.tip()
    for first, second in ("clusters/b", "clusters/a"), ("clusters/c", "./clusters/a/"):
        place(first, second)
        assert "cannot change hands" in terraform.apply(check=False).error_text
    assert repository.tip() == tip

    place("clusters/c", "./clusters/b/")
    terraform.apply()
    place("clusters/c", "clusters/a")
    terraform.apply()

    assert {path.split("/")[1] for path in repository.paths()} == {"a", "c"}
    assert terraform.plan().changes == {}
    assert [flux.pruned for flux in fluxes] == [[], []]


def test_path_that_would_stop_every_members_flux_is_not_committed(site):
    assert 'separate directories with "/"' in site.refusal(path="clusters\\b")
    assert "Flux cannot fetch a file of this name" in site.refusal(path="clusters/aux")
    assert site.repository.tip() is None


def test_members_token_can_be_replaced_after_it_has_expired(
    lab, cluster, flux, configure, terraform
):
    gateway = lab.faulty_api(cluster)

    def log_in():
        login = {"host": gateway.url, "cluster_ca_certificate": cluster.ca_pem}
        configure({"a": {"kubernetes": login | {"token": gateway.token}}}, path="clusters/a")

    log_in()
    terraform.apply()
    gateway.expire_token()
    assert "401" in terraform.plan(check=False).error_text

    log_in()
    assert "connection in state" in terraform.apply().warning_text
    assert terraform.plan().changes == {}
