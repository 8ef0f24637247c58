"""Path, branch, URL, Secret and components change in place, under a running Flux."""

import json

import pytest

from lab.fleet import (
    SMALL,
    WITH_HELM,
    assert_every_commit_holds_flux,
    flux_directories,
    helm_release,
    is_suspended,
)
from lab.repository import Symlink
from lab.site import (
    ADDRESS,
    FLUX_DIRECTORY,
    PATH,
    PLAIN_OVERRIDE,
    SYNC,
    config_map,
    http_access,
)
from lab.waiting import wait_until

NEW_PATH = "clusters/new"
APP = config_map("app")


@pytest.fixture
def running(site):
    """With one workload, and a Flux that fetches and applies the moment that a push lands."""
    site.repository.commit({f"{PATH}/app.yaml": APP})
    site.flux.stand_in.follow_pushes = True
    site.apply(**SMALL)

    def sync(request):
        if request.kind == "pushes":
            site.flux.sync()

    site.server.after = sync
    return site


def assert_arrived(site, revision="HEAD", pruned=()):
    site.assert_synced(revision)
    assert not is_suspended(site)
    site.flux.sync()
    assert site.flux.pruned == list(pruned)


def patching(kind, *operations):
    patch = json.dumps(operations)
    return PLAIN_OVERRIDE + f"patches:\n- target: {{kind: {kind}}}\n  patch: '{patch}'\n"


def test_path_moves_in_one_commit_once_the_workloads_are_there(running):
    site = running
    addon = config_map("addon") + "  labels: {app.kubernetes.io/part-of: flux}\n"
    site.repository.commit({f"{PATH}/addon.yaml": addon})
    site.flux.sync()
    uid = site.get("Kustomization")["metadata"]["uid"]

    error = site.refusal(**SMALL, path=NEW_PATH)
    for words in "ConfigMap default/app", "ConfigMap default/addon", "allow_prune":
        assert words in error

    base = site.repository.commit({f"{NEW_PATH}/app.yaml": APP, f"{NEW_PATH}/addon.yaml": addon})
    site.apply(**SMALL, path=NEW_PATH)

    assert site.repository.log()[0].parents == [base]
    assert flux_directories(site.repository) == [f"{NEW_PATH}/flux-system"]
    assert site.get("Kustomization")["metadata"]["uid"] == uid
    assert_arrived(site)
    site.assert_plan_is_empty()


@pytest.mark.parametrize(
    "files",
    [
        {f"{NEW_PATH}/app.yaml": Symlink("../lab/app.yaml")},
        {
            f"{NEW_PATH}/app.yaml": APP,
            f"{NEW_PATH}/.sourceignore": Symlink("../rules"),
            "clusters/rules": "app.yaml\n",
        },
    ],
    ids=["is a link", "is ignored through a link"],
)
def test_workload_that_flux_would_not_see_at_the_new_path_counts_as_lost(running, files):
    site = running
    site.repository.commit(files)

    assert "ConfigMap default/app" in site.refusal(**SMALL, path=NEW_PATH)

    site.apply(**SMALL, path=NEW_PATH, allow_prune=True)
    assert_arrived(site, pruned=["ConfigMap/default/app"])


def test_link_where_flux_would_have_its_files_is_refused_by_the_plan(site):
    site.repository.commit({"real/app.yaml": APP, PATH: Symlink("../real")})
    site.configure(**SMALL)

    assert f"{PATH} is a symbolic link" in site.terraform.plan(check=False).error_text


def test_path_moves_to_its_parent_and_with_allow_prune_to_a_child(running):
    site = running
    site.repository.commit({"clusters/other/app.yaml": APP})
    assert "Cannot tell what Flux would delete" in site.refusal(**SMALL, path="clusters")
    site.repository.commit({"clusters/other/app.yaml": None})

    site.apply(**SMALL, path="clusters")
    assert_arrived(site)

    result = site.apply(**SMALL, path="clusters/empty", allow_prune=True)

    assert "ConfigMap default/app" in result.warning_text
    assert_arrived(site, pruned=["ConfigMap/default/app"])
    assert_every_commit_holds_flux(site.repository)


def test_files_move_below_a_root_whose_path_is_patched(running):
    site = running
    override = patching("Kustomization", {"op": "add", "path": "/spec/path", "value": "./clusters"})
    site.apply(**SMALL, kustomization_override=override)

    site.apply(**SMALL, kustomization_override=override, path=NEW_PATH)

    assert flux_directories(site.repository) == [f"{NEW_PATH}/flux-system"]
    assert_arrived(site)


def test_move_that_is_stopped_late_leaves_flux_running_where_it_was(running):
    site = running
    site.repository.commit({f"{NEW_PATH}/app.yaml": APP})
    site.server.after = lambda request: None
    site.configure(**SMALL, path=NEW_PATH)
    site.repository.set_hook("pre-receive", "echo protected branch; exit 1")

    assert "protected branch" in site.terraform.apply(check=False).error_text
    assert not is_suspended(site)

    # After the checks, and just before the hold, Flux begins to deploy more from the old path.
    site.repository.set_hook("pre-receive", "exit 0")
    late = {f"{PATH}/late-{n}.yaml": config_map(f"late-{n}") for n in range(60)}

    def deploy_more(request):
        if request.http.query.endswith("git-receive-pack") and late:
            commit = site.repository.commit(late)
            late.clear()
            site.flux.reconcile("GitRepository", "flux-system")
            wait_until(
                lambda: commit in site.get("Kustomization")["status"]["lastAttemptedRevision"]
            )

    site.server.before = deploy_more

    assert "ConfigMap default/late-0" in site.terraform.apply(check=False).error_text
    assert flux_directories(site.repository) == [FLUX_DIRECTORY]
    assert not is_suspended(site)
    assert site.flux.pruned == []


def test_branch_changes_to_one_that_exists_and_to_one_that_does_not(running):
    site = running
    main = site.repository.tip()
    site.repository.commit({"README.md": "Fleet\n"}, branch="staging")
    site.git["branch"] = "staging"
    assert "ConfigMap default/app" in site.refusal(**SMALL)
    site.repository.commit({f"{PATH}/app.yaml": APP}, branch="staging")

    site.apply(**SMALL)
    assert_arrived(site, "staging")

    site.git["branch"] = "fresh"
    site.apply(**SMALL)

    assert_arrived(site, "fresh")
    assert site.repository.tip() == main
    site.assert_plan_is_empty()


def test_another_clusters_files_on_the_new_branch_are_left_alone(running):
    site = running
    theirs = site.repository.read(SYNC).replace("branch: main", "branch: staging")
    site.repository.create_branch("staging")
    site.repository.commit({SYNC: theirs, f"{NEW_PATH}/app.yaml": APP}, branch="staging")
    files = site.repository.files("staging")
    site.git["branch"] = "staging"

    site.apply(**SMALL, path=NEW_PATH)

    assert files.items() < site.repository.files("staging").items()
    assert_arrived(site, "staging")


def test_url_and_secret_change_with_the_old_server_gone(running, lab):
    site = running
    site.server.close()
    site.server, site.repository = lab.git_http(), lab.repository("new")
    site.git = http_access(site.server, site.repository)
    assert "ConfigMap default/app" in site.refusal(**SMALL, secret_name="login")
    site.repository.commit({f"{PATH}/app.yaml": APP})

    site.apply(**SMALL, secret_name="login")

    assert site.secret_data("login")["password"] == site.server.password
    assert site.cluster.api.get("Secret", "flux-system", "flux-system") is None
    assert_arrived(site)
    site.assert_plan_is_empty()


def test_move_whose_source_cannot_fetch_stays_suspended_until_it_is_reverted(running):
    site = running
    source = "GitRepository", "flux-system", "flux-system"
    site.cluster.api.patch(*source, {"spec": {"suspend": True}})
    assert "is suspended" in site.refusal(**SMALL, secret_name="login")
    site.cluster.api.patch(*source, {"spec": {"suspend": None}})
    site.configure(**SMALL, secret_name="missing", disable_secret_creation=True)
    applying = site.terraform.start_apply()
    wait_until(lambda: site.get("GitRepository")["spec"]["secretRef"]["name"] == "missing")
    site.flux.wait_for("GitRepository", "flux-system", ready=False)
    applying.interrupt()

    assert "stays suspended" in applying.wait(check=False).error_text
    assert is_suspended(site)

    site.apply(**SMALL)
    assert_arrived(site)


def test_pinned_tag_blocks_a_path_move_and_can_be_dropped(running):
    site = running
    pinned = patching("GitRepository", {"op": "add", "path": "/spec/ref/tag", "value": "v1"})
    site.repository.commit({f"{FLUX_DIRECTORY}/kustomization.yaml": pinned}, "Pin")
    site.repository.tag("v1")
    site.apply(**SMALL, kustomization_override=pinned)
    site.repository.commit({f"{NEW_PATH}/app.yaml": APP})
    assert_arrived(site, "v1")

    error = site.refusal(**SMALL, kustomization_override=pinned, path=NEW_PATH, allow_prune=True)
    assert "Flux would no longer manage itself" in error

    site.apply(**SMALL, path=NEW_PATH)

    assert site.get("GitRepository")["spec"]["ref"] == {"branch": "main"}
    assert_arrived(site)


def test_components_and_fields_come_and_go_by_the_time_apply_returns(running):
    site = running
    api = site.cluster.api
    selector = {"op": "add", "path": "/spec/template/spec/nodeSelector/pool", "value": "system"}

    def node_selector():
        return site.get("Deployment", "source-controller")["spec"]["template"]["spec"][
            "nodeSelector"
        ]

    site.server.after = lambda request: None
    site.apply(**WITH_HELM, kustomization_override=patching("Deployment", selector))
    assert node_selector()["pool"] == "system"
    assert site.get("Deployment", "helm-controller")["status"]["readyReplicas"] == 1

    api.create(helm_release())
    assert "and these with it:\n  - HelmRelease default/web" in site.refusal(**SMALL)

    # With the root suspended, none of it can be left to Flux.
    api.patch("Kustomization", "flux-system", "flux-system", {"spec": {"suspend": True}})
    site.apply(**SMALL, allow_prune=True)

    assert "pool" not in node_selector()
    for kind in "CustomResourceDefinition", "Deployment", "ServiceAccount":
        assert api.names(kind, labels="app.kubernetes.io/component=helm-controller") == []
    assert is_suspended(site)


def test_create_after_lost_state_adopts_and_never_prunes(running):
    site = running
    override = PLAIN_OVERRIDE + "commonAnnotations: {owner: platform}\n"
    site.apply(**SMALL, kustomization_override=override)
    commit = site.repository.tip()
    site.terraform.run("state", "rm", ADDRESS)

    error = site.refusal(**SMALL, path=NEW_PATH, allow_prune=True)
    assert f"has a Flux that follows ./{PATH}" in error

    site.apply(**SMALL, kustomization_override=override)

    assert site.repository.tip() == commit
    site.repository.commit(
        {f"{NEW_PATH}/kustomization.yaml": "resources: [app.yaml]\n", f"{NEW_PATH}/app.yaml": APP}
    )
    error = site.refusal(**SMALL, path=NEW_PATH, allow_prune=True)
    assert "Flux would no longer manage itself" in error
    site.flux.sync()
    assert_arrived(site)
    assert_every_commit_holds_flux(site.repository)
