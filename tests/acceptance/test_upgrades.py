"""Changing Flux's version, with real CRDs on a real API server."""

import hashlib
import json
import os

import pytest

from lab.site import ADDRESS, COMPONENTS, PATH
from lab.tripwire import Tripwire
from lab.web import Response

pytestmark = pytest.mark.stand_in_only

CRD = "CustomResourceDefinition"
IMAGE_CONTROLLERS = ["image-automation-controller", "image-reflector-controller"]
EVERY_HOUR = {"interval": "1h"}
SOURCE = {"kind": "GitRepository", "name": "apps"}
# Each kind at an API version of Flux 2.2 that a later release removes.
OLD_KINDS = {
    "GitRepository": (
        "source",
        "v1beta1",
        {**EVERY_HOUR, "url": "https://a.test", "suspend": True},
    ),
    "OCIRepository": ("source", "v1beta2", {**EVERY_HOUR, "url": "oci://a.test/apps"}),
    "HelmRepository": ("source", "v1beta2", {**EVERY_HOUR, "url": "https://a.test"}),
    "Bucket": ("source", "v1beta2", {**EVERY_HOUR, "bucketName": "apps", "endpoint": "a.test"}),
    "Kustomization": (
        "kustomize",
        "v1beta2",
        {**EVERY_HOUR, "prune": False, "sourceRef": SOURCE, "suspend": True},
    ),
    "HelmRelease": (
        "helm",
        "v2beta1",
        {**EVERY_HOUR, "chart": {"spec": {"chart": "web", "sourceRef": SOURCE}}},
    ),
    "Provider": ("notification", "v1beta2", {"type": "slack"}),
    "ImageRepository": ("image", "v1beta2", {**EVERY_HOUR, "image": "a.test/web"}),
    "ImageUpdateAutomation": ("image", "v1beta1", {**EVERY_HOUR, "sourceRef": SOURCE}),
}


def old_object(kind, name="apps"):
    group, version, spec = OLD_KINDS[kind]
    return {
        "apiVersion": f"{group}.toolkit.fluxcd.io/{version}",
        "kind": kind,
        "metadata": {"name": name, "namespace": "default"},
        "spec": spec,
    }


def uids(site):
    kinds = (*OLD_KINDS, CRD, "Deployment", "Secret")
    return {obj["metadata"]["uid"] for kind in kinds for obj in site.cluster.api.items(kind)}


def installed_version(site):
    labels = site.get("Deployment", "source-controller")["metadata"]["labels"]
    return labels["app.kubernetes.io/version"]


def archive_of(version):
    return f"/download/{version}/manifests.tar.gz"


def install_old_flux(site, mirror):
    """Returns the settings, apart from the version."""
    settings = {
        "manifests_path": mirror.url,
        "components_extra": IMAGE_CONTROLLERS,
        "repository_files_mode": "digest",
    }
    site.apply(**settings, version="v2.2.3")
    for kind in OLD_KINDS:
        site.cluster.api.apply(old_object(kind), manager="team")
    return settings


def assert_old_objects_are_at_2_9(site, before):
    api = site.cluster.api
    assert installed_version(site) == "v2.9.3"
    assert uids(site) >= before
    site.assert_plan_is_empty()
    assert site.flux.pruned == []
    for kind, (_, _, spec) in OLD_KINDS.items():
        live = site.get(kind, "apps", "default")
        assert live["spec"].keys() >= spec.keys()
        entries = live["metadata"]["managedFields"]
        assert {entry["apiVersion"] for entry in entries} == {live["apiVersion"]}
        assert "team" in {entry["manager"] for entry in entries}
        # This fails if any entry names a version that has gone.
        api.apply(old_object(kind) | {"apiVersion": live["apiVersion"]}, "other", dry_run=True)


def test_one_apply_goes_from_2_2_to_2_9(site, mirror):
    settings = install_old_flux(site, mirror)
    before = uids(site)
    mirror.overrides[archive_of("v2.6.4")] = Response(404)
    assert "Add v2.6.4 to the mirror" in site.refusal(**settings, version="v2.9.3")
    mirror.overrides.clear()
    error = site.refusal(**settings, version="v2.9.3", git_mode="read_only")
    assert "ocirepositories.source.toolkit.fluxcd.io, stored as v1beta2" in error
    assert "Upgrade to v2.6.4 and apply, then to v2.8.8 and apply, then go on to v2.9.3" in error

    # This feature gate is newer than the first stop.
    gates = {"kustomize-controller": {"feature_gates": {"DirectSourceFetch": True}}}
    site.configure(**settings, version="v2.9.3", controllers=gates)
    changes = site.terraform.plan(show=True).change(ADDRESS)["after"]["changes"]
    assert [line.split()[2] for line in changes if line.startswith("Stop")] == ["v2.6.4", "v2.8.8"]
    site.terraform.apply("tfplan")

    subjects = [commit.message.splitlines()[0] for commit in site.repository.log()[:3]]
    assert subjects == [f"Update Flux v2.{each} manifests" for each in ("9.3", "8.8", "6.4")]
    site.assert_synced()
    assert_old_objects_are_at_2_9(site, before)


def test_long_upgrade_converges_after_a_kill_in_each_stop(lab, site, mirror):
    tripwire = lab.own(Tripwire(site, lab.folder("tripwire")))
    settings = install_old_flux(site, mirror)
    before = uids(site)
    site.configure(**settings, version="v2.9.3")
    points = ["after push", "after patch ocirepositories", "after push", "after push"]
    if os.getenv("FLUX_KILL_SWEEP"):
        seen = set()
        while point := tripwire.apply(lambda point: point not in seen):
            seen.add(point)
    else:
        for point in points:
            assert tripwire.apply(point.__eq__) == point
        assert tripwire.apply(lambda point: False) is None

    site.assert_synced()
    assert_old_objects_are_at_2_9(site, before)


def test_install_stops_at_the_patch_release_that_the_mirror_has(install, mirror):
    install.apply(manifests_path=mirror.url, version="v2.2.3")
    install.cluster.api.apply(old_object("OCIRepository"))
    uid = install.get("OCIRepository", "apps", "default")["metadata"]["uid"]

    result = install.apply(manifests_path=mirror.url, version="v2.9.3", wait_for="none")

    assert "first installs v2.7.0." in result.warning_text
    assert installed_version(install) == "v2.9.3"
    assert install.get("OCIRepository", "apps", "default")["metadata"]["uid"] == uid
    install.assert_plan_is_empty()


def test_release_with_the_wrong_checksum_changes_nothing(site, mirror):
    settings = {"manifests_path": mirror.url, "version": "v2.9.3", "wait_for": "none"}
    digest = hashlib.sha256(mirror.archive("v2.9.3").read_bytes()).hexdigest()
    checksums = "/download/v2.9.3/flux_2.9.3_checksums.txt"
    mirror.overrides[checksums] = Response(200, f"{'0' * 64}  manifests.tar.gz\n".encode())

    assert "the release's checksum file" in site.refusal(**settings)
    mirror.overrides[checksums] = Response(200, f"{digest}  manifests.tar.gz\n".encode())
    assert f"has the SHA-256 {digest}" in site.refusal(**settings, manifests_sha256="1" * 64)
    assert list(site.terraform.cache.rglob("release-*")) == []

    site.apply(**settings, manifests_sha256=f"{digest.upper()}\r\n")
    assert installed_version(site) == "v2.9.3"


def test_migration_pages_comes_before_the_push_and_sees_through_a_false_label(site, mirror):
    settings = {"manifests_path": mirror.url}
    site.apply(**settings, version="v2.6.4")
    api = site.cluster.api
    for number in range(510):  # a page holds 500
        api.apply(old_object("OCIRepository", f"apps-{number}"))
    # As the Go provider leaves it when `version` is ahead of the manifests that it embeds.
    relabelled = site.repository.read(COMPONENTS).replace(": v2.6.4", ": v2.8.8")
    site.repository.commit({COMPONENTS: relabelled})
    site.flux.sync()
    at_push = []

    def look(request):
        if request.kind == "pushes":
            at_push.extend(api.items("OCIRepository"))

    site.server.before = look

    site.apply(**settings, version="v2.8.8")

    assert len(at_push) == 510
    entries = (entry for obj in at_push for entry in obj["metadata"]["managedFields"])
    assert {entry["apiVersion"] for entry in entries} == {"source.toolkit.fluxcd.io/v1"}


def test_unset_version_follows_the_provider_upward_and_downgrades_must_be_meant(site, mirror):
    settings = {"manifests_path": mirror.url}
    site.apply(**settings, version="v2.7.0")  # as an earlier provider would have left it
    before = uids(site)

    site.apply(**settings)

    assert installed_version(site) == site.state["version"] == "v2.8.8"
    assert uids(site) >= before

    site.apply(**settings, version="v2.9.3")
    site.configure(**settings)
    site.assert_plan_is_empty()

    site.configure(**settings, version="v2.8.8")
    error = site.terraform.plan(check=False).error_text
    assert "The cluster runs Flux v2.9.3, and the configuration asks for the older v2.8.8" in error
    assert "remove embedded_manifests" in site.refusal(embedded_manifests=True)
    error = site.refusal(**settings, version="v2.2.3", allow_downgrade=True)
    assert "helmreleases.helm.toolkit.fluxcd.io, stored as v2" in error

    site.apply(**settings, version="v2.8.8", allow_downgrade=True)

    assert installed_version(site) == "v2.8.8"
    assert uids(site) >= before


def test_plan_warns_of_files_that_use_a_dropped_api(site, mirror):
    site.repository.commit({f"{PATH}/chart.yaml": json.dumps(old_object("OCIRepository"))})
    assert site.apply(manifests_path=mirror.url, version="v2.7.0").warnings == []
    site.configure(manifests_path=mirror.url, version="v2.8.8")

    assert (
        f"OCIRepository default/apps under ./{PATH} is source.toolkit.fluxcd.io/v1beta2; "
        "write source.toolkit.fluxcd.io/v1"
    ) in site.terraform.plan().warning_text


def test_plan_warns_of_too_old_a_kubernetes(site, lab):
    old = lab.cluster(arguments=["--emulated-version=1.32"])
    site.kubernetes = {"config_path": old.kubeconfig}
    site.configure()

    assert "Flux v2.8.8 needs Kubernetes 1.33 or later" in site.terraform.plan().warning_text


def test_embedded_manifests_are_named_for_what_they_are(site):
    site.configure(embedded_manifests=True, version="v2.6.4")

    result = site.terraform.apply()

    assert "version is ignored" in result.warning_text
    assert result.changes == {ADDRESS: "create"}
    assert installed_version(site) == "v2.8.8"
    assert "v2.6.4" not in site.repository.read(COMPONENTS)
    site.assert_plan_is_empty()
