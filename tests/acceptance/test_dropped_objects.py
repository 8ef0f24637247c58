"""The configuration asks for the removal of what it drops, and of nothing else."""

import json

from lab import hcl
from lab.fleet import flux_kustomization
from lab.layouts import (
    LEAN,
    deploy,
    git_source,
    namespace,
    refusal_in_plan,
    settle,
    surviving,
    with_files,
)
from lab.site import ADDRESS, FLUX_DIRECTORY, PATH, PLAIN_OVERRIDE, SYNC, config_map
from lab.waiting import wait_until


def binding(**metadata):
    return json.dumps(
        {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": "devs", **metadata},
            "roleRef": {"kind": "ClusterRole", "name": "view"},
        }
    )


def test_cluster_wide_object_is_the_same_with_and_without_a_stray_namespace(site):
    deploy(site, {}, **with_files({"devs.yaml": binding(namespace="default")}))
    site.assert_plan_is_empty()

    with surviving(site):
        site.apply(**LEAN, **with_files({"devs.yaml": binding()}))

    site.assert_plan_is_empty()


def test_objects_that_a_colleague_put_in_our_files_are_not_ours_to_remove(site):
    settings = LEAN | with_files({"ours.yaml": config_map("ours")})
    deploy(site, {}, **settings)
    edited = {SYNC: "in-sync", f"{FLUX_DIRECTORY}/ours.yaml": "in-ours"}
    site.repository.commit(
        {
            path: f"{site.repository.read(path)}---\n{config_map(name)}"
            for path, name in edited.items()
        }
    )
    settle(site)

    refusal = refusal_in_plan(site, **settings)
    for name in edited.values():
        assert f"ConfigMap default/{name}" in refusal

    site.terraform.state_path.unlink()
    importing = hcl.block("import", to=hcl.Expression(ADDRESS), id="flux-system")
    assert "ConfigMap default/in-sync" in site.refusal(importing, **settings)


def test_override_that_moves_the_users_objects_has_not_asked_for_their_removal(site):
    listing = PLAIN_OVERRIDE + "- ../../../apps/web.yaml\n"
    deploy(site, {"apps/web.yaml": config_map("web")}, kustomization_override=listing)

    moving = listing + "namespace: flux-system\n"
    assert "ConfigMap default/web" in site.refusal(**LEAN, kustomization_override=moving)

    site.apply(**LEAN, kustomization_override=PLAIN_OVERRIDE)
    assert site.flux.pruned == ["ConfigMap/default/web"]


def test_commit_is_guarded_although_flux_follows_a_tag(site):
    files = with_files({"shop.yaml": namespace("shop"), "own.yaml": config_map("own")})
    pinned = {"git_repository_spec": {"ref": {"tag": "v1"}}}
    deploy(site, {}, **files)
    site.cluster.api.apply_yaml(config_map("theirs", "shop"))
    site.repository.commit(
        {SYNC: site.repository.read(SYNC).replace("branch: main", "tag: v1")}, branch="main"
    )
    site.repository.tag("v1")
    site.apply(**LEAN, **files, **pinned)

    assert "ConfigMap shop/theirs" in site.refusal(**LEAN, **pinned)

    fewer = with_files({"shop.yaml": namespace("shop")})
    site.apply(**LEAN, **fewer, **pinned)
    site.assert_plan_is_empty()
    site.repository.tag("v1")
    site.flux.sync()
    assert site.flux.pruned == []

    site.terraform.apply()
    assert site.cluster.api.get("ConfigMap", "own", "default") is None


def test_object_that_another_kustomization_has_taken_over_is_only_released(site, lab):
    tenant = lab.repository("tenant")
    tenant.commit({"claim.yaml": config_map("claim")})
    source = {"kind": "GitRepository", "name": "tenant"}
    files = {
        f"{PATH}/source.yaml": git_source("tenant", site.server.url_of(tenant)),
        f"{PATH}/tenant.yaml": flux_kustomization("tenant", "./", sourceRef=source),
    }
    deploy(site, files, **with_files({"claim.yaml": config_map("claim")}))

    with surviving(site):
        site.apply(**LEAN)

    labels = site.get("ConfigMap", "claim", "default")["metadata"]["labels"]
    assert "kustomize.toolkit.fluxcd.io/prune" not in labels


def test_failed_create_is_corrected_by_dropping_the_bad_file(site):
    site.configure(**LEAN, **with_files({"vars.yaml": config_map("vars", "mistyped")}))
    assert "mistyped" in site.terraform.apply(check=False).error_text

    site.apply(**LEAN)

    assert site.repository.read(f"{FLUX_DIRECTORY}/kustomization.yaml") == PLAIN_OVERRIDE
    site.assert_plan_is_empty()


def test_object_of_an_add_on_under_fluxcd_io_keeps_the_namespace(site):
    api = site.cluster.api
    deploy(site, {})
    group = "infra.contrib.fluxcd.io"
    schema = {"openAPIV3Schema": {"type": "object"}}
    api.create(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": f"terraforms.{group}",
                "labels": {"app.kubernetes.io/part-of": "flux"},
            },
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": "Terraform", "plural": "terraforms"},
                "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
            },
        }
    )
    wait_until(lambda: api.resource("Terraform"), "the kind to be served")
    metadata = {"name": "network", "namespace": "flux-system"}
    api.create({"apiVersion": f"{group}/v1", "kind": "Terraform", "metadata": metadata})

    assert "Terraform flux-system/network" in site.terraform.destroy().warning_text

    assert site.get("Terraform", "network")
