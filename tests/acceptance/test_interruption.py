"""The provider is killed at a write. Workloads survive, commits build, and a rerun converges."""

import itertools
import os

import pytest

from lab import Lab
from lab.fleet import (
    SMALL,
    WITH_HELM,
    assert_every_commit_holds_flux,
    flux_directories,
    flux_kustomization,
    helm_release,
    is_suspended,
)
from lab.kube_api import is_terminating
from lab.site import FLUX_DIRECTORY, KUSTOMIZATION, PATH, PLAIN_OVERRIDE, Site, config_map
from lab.tripwire import Tripwire

NEW_PATH = "clusters/new"
APPS = flux_kustomization("apps", "apps")


class Scenario:
    """A cluster with a workload, and one operation on it."""

    def __init__(self, lab, site, operation, mirror_url=None):
        self.site = site
        self.operation = operation
        self.tripwire = lab.own(Tripwire(site, lab.folder("tripwire")))
        self.arguments = ["-destroy"] if operation == "destroy" else []
        files = {f"{path}/apps.yaml": APPS for path in (PATH, NEW_PATH)}
        site.repository.commit(files | {"apps/app.yaml": config_map("app")})
        self.before = self.after = SMALL
        if operation == "upgrade":
            self.before = SMALL | {"version": "v2.6.4", "manifests_path": mirror_url}
        elif operation == "move":
            self.after = SMALL | {"path": NEW_PATH, "secret_name": "login"}
        self.workload = None
        if operation != "create":
            site.apply(**self.before)
            self.workload = self.wait_for_workload()
        site.configure(**self.after)

    def wait_for_workload(self):
        self.site.flux.wait_for("Kustomization", "apps")
        return self.site.get("ConfigMap", "app", "default")["metadata"]["uid"]

    def run(self, trips):
        point = self.tripwire.apply(trips, *self.arguments)
        if self.operation in ("move", "upgrade"):
            self.site.flux.sync()
        self.assert_nothing_is_lost()
        return point

    def kill_at(self, point):
        assert self.run(point.__eq__) == point

    def assert_nothing_is_lost(self):
        assert self.site.flux.pruned == []
        if self.workload:
            assert self.site.get("ConfigMap", "app", "default")["metadata"]["uid"] == self.workload

    def assert_converged(self, path=None):
        site = self.site
        assert_every_commit_holds_flux(site.repository)
        if self.operation == "destroy":
            site.assert_flux_is_gone()
            assert site.cluster.api.get("Namespace", "flux-system") is None
            assert flux_directories(site.repository) == []
        else:
            site.assert_synced()
            self.wait_for_workload()
            assert not is_suspended(site)
            path = path or self.after.get("path", PATH)
            assert flux_directories(site.repository) == [f"{path}/flux-system"]
            site.assert_plan_is_empty()
        self.assert_nothing_is_lost()


@pytest.mark.parametrize(
    ("operation", "points"),
    [
        ("create", ["after push", "after apply deployments"]),
        pytest.param("upgrade", ["after push"], marks=pytest.mark.stand_in_only),
        ("move", ["after hold kustomizations", "after push", "after apply kustomizations"]),
        ("destroy", ["after delete deployments", "after delete customresourcedefinitions"]),
    ],
    ids=["create", "upgrade", "move", "destroy"],
)
def test_running_again_converges(request, lab, site, operation, points):
    mirror_url = request.getfixturevalue("mirror").url if operation == "upgrade" else None
    scenario = Scenario(lab, site, operation, mirror_url)
    for point in points:
        scenario.kill_at(point)

    assert scenario.run(lambda point: False) is None

    scenario.assert_converged()


def test_interrupted_move_can_be_reverted_with_the_patches_that_git_owns(lab, site):
    scenario = Scenario(lab, site, "move")
    patched = PLAIN_OVERRIDE + "commonAnnotations: {owner: platform}\n"
    site.apply(**SMALL, keep_kustomization=True)
    site.repository.commit({KUSTOMIZATION: patched})

    for point in "after push", "after release kustomizations":
        site.configure(**scenario.after, keep_kustomization=True)
        scenario.kill_at(point)
        assert FLUX_DIRECTORY not in flux_directories(site.repository)

        site.apply(**SMALL, keep_kustomization=True)

        assert site.repository.read(KUSTOMIZATION) == patched
        assert not is_suspended(site)
    scenario.assert_converged(PATH)


def test_destroy_after_an_interrupted_move_finds_the_files(lab, site):
    scenario = Scenario(lab, site, "move")
    scenario.kill_at("after push")

    site.terraform.destroy()

    assert flux_directories(site.repository) == []
    scenario.assert_nothing_is_lost()


def test_component_that_has_left_git_is_removed_by_the_next_apply(lab, site):
    tripwire = lab.own(Tripwire(site, lab.folder("tripwire")))
    site.apply(**WITH_HELM)
    site.cluster.api.create(helm_release())
    site.configure(**SMALL, allow_prune=True)
    assert tripwire.apply("after push".__eq__)
    site.flux.sync()
    crd = "CustomResourceDefinition", "helmreleases.helm.toolkit.fluxcd.io"
    assert not is_terminating(site.cluster.api.get(*crd))

    site.terraform.apply()

    assert site.cluster.api.get(*crd) is None
    site.assert_plan_is_empty()


@pytest.mark.skipif(not os.environ.get("FLUX_KILL_SWEEP"), reason="FLUX_KILL_SWEEP is not set")
@pytest.mark.parametrize("operation", ["create", "upgrade", "move", "destroy"])
def test_every_write(tmp_path, cluster, mirror, operation):
    """Each rerun is killed at the first point not yet tried, until one finishes.

    A rerun skips some writes, so that starts afresh until an operation runs through untouched.
    """
    tried = []
    for number in itertools.count():
        cluster.reset()
        with Lab(tmp_path / f"round-{number}") as lab:
            site = Site(
                cluster, lab.flux(cluster), lab.repository(), lab.git_http(), lab.workspace()
            )
            scenario = Scenario(lab, site, operation, mirror.url)
            tried_before = len(tried)
            while point := scenario.run(lambda point: point not in tried):
                print(f"{operation}: killed {point}", flush=True)
                tried.append(point)
            scenario.assert_converged()
        if len(tried) == tried_before:
            break
    assert {"before push", "after push"} < set(tried)
