"""A `moved` block takes a running Flux from flux_bootstrap_git to flux_install."""

from lab.fleet import flux_kustomization
from lab.install_site import OCI_SOURCE
from lab.layouts import DB, deploy, live_objects, settle, usual_layout, with_files
from lab.site import KUSTOMIZATION, PATH, PLAIN_OVERRIDE, config_map

MOVED = "moved {\n  from = flux_bootstrap_git.this\n  to = flux_install.this\n}\n"
KINDS = ("ConfigMap", "CustomResourceDefinition", "Deployment", "Kustomization", "Namespace")


def git_sync(site, **settings):
    return {"url": site.git["url"], "path": PATH, "secret_name": "flux-system"} | settings


def test_move_to_an_oci_artifact_prunes_and_restarts_nothing(site, install):
    deploy(site, usual_layout(), **with_files({"extra.yaml": config_map("extra")}))
    files = usual_layout() | {
        f"{PATH}/apps.yaml": flux_kustomization("apps", "./apps/prod", sourceRef=OCI_SOURCE)
    }
    revision = install.push("v1", files)
    install.push("no-db", {path: text for path, text in files.items() if path != DB})
    before = live_objects(site, *KINDS)
    assert "add a moved block" in install.plan_error(sync=install.sync())
    assert "ConfigMap default/db" in install.plan_error(MOVED, sync=install.sync("no-db"))

    with install.undisturbed():
        result = install.apply(MOVED, sync=install.sync(), wait_for="tree")

    assert "The patches in Git are not moved" in result.warning_text
    install.assert_applied(revision)
    settle(install)
    assert live_objects(site, *KINDS) == before
    assert install.flux.pruned == []
    assert install.cluster.api.names("GitRepository") == []
    labels = install.get("Deployment", "source-controller")["metadata"]["labels"]
    assert "kustomize.toolkit.fluxcd.io/name" not in labels
    assert install.assert_plan_is_empty().warnings == []


def test_source_that_holds_flux_is_refused_and_the_advice_works(site, install):
    deploy(site, usual_layout())
    before = live_objects(site)

    error = install.plan_error(MOVED, sync=git_sync(site))

    assert "The source holds Flux's own manifests" in error
    assert "Deployment flux-system/kustomize-controller" in error
    assert 'ignore = "**/flux-system/"' in error

    sync = git_sync(site, source_spec={"ignore": "**/flux-system/"})
    install.apply(MOVED, sync=sync, log_level="debug")

    settle(install)
    assert live_objects(site) == before
    container = install.get("Deployment", "source-controller")["spec"]["template"]["spec"]
    assert "--log-level=debug" in container["containers"][0]["args"]
    install.assert_plan_is_empty()


def test_former_source_stays_while_a_kustomization_reads_it(site, install):
    deploy(site, usual_layout())
    install.push("v1", usual_layout())

    result = install.apply(MOVED, sync=install.sync())

    assert "The former source is kept" in result.warning_text
    assert install.flux.reconcile("GitRepository", "flux-system")["status"]["artifact"]
    install.flux.wait_for("Kustomization", "apps")
    assert install.flux.pruned == []
    install.assert_plan_is_empty()


def test_move_with_no_sync_keeps_the_workloads(site, install):
    own = {KUSTOMIZATION: PLAIN_OVERRIDE + "commonAnnotations: {owner: platform}\n"}
    deploy(site, usual_layout() | own | {f"{PATH}/team.yaml": config_map("team")})

    result = install.apply(MOVED, log_level="debug")

    assert "The patches in Git are not moved" in result.warning_text
    assert install.cluster.api.names("Kustomization", "flux-system") == ["apps"]
    assert install.workloads == ["db", "team", "web"]
    assert install.flux.pruned == []
    install.assert_plan_is_empty()


def test_sync_that_is_added_over_a_kept_source_does_not_apply_its_old_artifact(site, install):
    site.repository.commit(usual_layout())
    site.repository.tag("1.0.0")
    deploy(site, {f"{PATH}/team.yaml": config_map("team")})
    install.apply(MOVED)

    install.apply(MOVED, sync=git_sync(site, ref={"tag": "1.0.0"}))

    assert install.get("GitRepository")["spec"]["ref"] == {"tag": "1.0.0"}
    assert install.flux.pruned == []
    install.assert_plan_is_empty()
