"""git_mode = "pull_request", against a real Gitea whose branch is protected."""

import itertools

import pytest

from lab.gitea_review import Reviewer
from lab.kube_api import condition
from lab.layouts import DB, LEAN, usual_layout
from lab.site import ADDRESS, COMPONENTS, FLUX_DIRECTORY, PATH, PLAIN_OVERRIDE, SYNC, config_map
from lab.waiting import wait_until

BY_REQUEST = LEAN | {"git_mode": "pull_request"}
ANNOTATED = PLAIN_OVERRIDE + "commonAnnotations: {team: a}\n"
_numbers = itertools.count()


@pytest.fixture
def review(site, gitea):
    """Makes a protected repository for the site, with the given rules."""

    def make(**rules):
        reviewer = Reviewer(gitea, f"reviewed-{next(_numbers)}", usual_layout(), **rules)
        site.repository, site.git = reviewer.repository, reviewer.git_settings()
        return reviewer

    return make


@pytest.fixture
def reviewer(site, review):
    """Flux is installed, and has deployed its workloads."""
    reviewer = review()
    applying, pull = propose(site, reviewer)
    reviewer.merge(pull)
    applying.wait()
    site.flux.wait_for("Kustomization", "apps")
    return reviewer


def propose(site, reviewer, saying="", **attributes):
    """Returns the apply, which is waiting, and its request."""
    site.configure(**BY_REQUEST | attributes)
    applying = site.terraform.start_apply()
    return applying, reviewer.wait_for_request(saying)


def leave_open(site, reviewer, saying, **attributes):
    applying, pull = propose(site, reviewer, saying, **attributes)
    applying.interrupt()
    assert applying.wait(check=False).exit_code != 0
    return pull


def request_branches(site):
    return site.repository.git("for-each-ref", "refs/heads/terraform-flux").splitlines()


def log_level(site):
    pod = site.get("Deployment", "source-controller")["spec"]["template"]["spec"]
    (flag,) = (arg for arg in pod["containers"][0]["args"] if arg.startswith("--log-level="))
    return flag.split("=")[1]


def test_life_of_a_resource_by_merge_squash_and_rebase(site, review, gpg):
    reviewer = review()
    site.git["pull_request"]["labels"] = ["flux", "new label"]
    site.git["gpg_key"] = gpg("--armor", "--export-secret-keys", "plain").decode()
    site.git["gpg_passphrase"] = gpg.passphrase
    reviewer.api("POST", "/labels", {"name": "flux", "color": "#000000"})
    assert 'set git_mode = "pull_request"' in site.refusal(**LEAN)

    applying, pull = propose(site, reviewer)
    head = pull["head"]["ref"]
    assert pull["title"] == f"Add Flux v2.8.8 manifests in {FLUX_DIRECTORY}"
    assert site.repository.log(head)[0].parents == [site.repository.tip()]
    assert "gpgsig" in site.repository.git("cat-file", "commit", head)
    wait_until(lambda: len(reviewer.wait_for_request()["labels"]) == 2, "both labels")
    assert site.cluster.audit.writes() == []
    reviewer.merge(pull, "merge")
    assert applying.wait().warnings == []
    site.assert_synced()
    site.flux.wait_for("Kustomization", "apps")

    for level, style in ("debug", "squash"), ("error", "rebase"):
        site.configure(**BY_REQUEST, log_level=level)
        changes = site.terraform.plan(show=True).change(ADDRESS)["after"]["changes"]
        site.cluster.audit.clear()
        applying = site.terraform.start("apply", "-json", "tfplan")
        pull = reviewer.wait_for_request(level)
        listed = "".join(f"- {line}\n" for line in changes)
        assert listed in pull["body"]
        assert listed in site.repository.log(head)[0].message
        reviewer.commit({f"notes/{level}.md": "The base moves on.\n"})
        assert site.cluster.audit.writes() == []
        reviewer.merge(pull, style)
        assert applying.wait().warnings == []
        assert log_level(site) == level
        assert request_branches(site) == []
    site.assert_synced()
    site.assert_plan_is_empty()

    destroying = site.terraform.start_apply("-destroy")
    reviewer.merge(reviewer.wait_for_request(f"Remove {COMPONENTS}"))
    destroying.wait()

    site.assert_flux_is_gone()
    assert COMPONENTS not in site.repository.paths()
    assert site.cluster.api.get("ConfigMap", "db", "default")
    assert [pull["merged"] for pull in reviewer.requests()] == [True] * 4


def test_one_request_is_found_updated_closed_and_finished_later(site, reviewer):
    pull = leave_open(site, reviewer, "to debug", log_level="debug")
    head = pull["head"]["ref"]
    first_commit = site.repository.tip(head)
    reviewer.report_check(pull, "policy", "failure")
    reviewer.commit({"notes.md": "The base moves on.\n"})

    site.configure(**BY_REQUEST, log_level="debug", timeouts={"update": "8s"})
    error = site.terraform.apply(check=False).error_text

    assert f"timed out after 8s waiting for pull request {pull['html_url']}" in error
    assert 'Its check "policy" has failed' in error
    assert "Flux was not changed" in error
    assert site.repository.tip(head) == first_commit  # a new commit would dismiss approvals

    reviewer.api("PATCH", f"/pulls/{pull['number']}", {"body": f"Seen by QA.\n{pull['body']}"})
    updated = leave_open(site, reviewer, "to error", log_level="error")
    assert updated["number"] == pull["number"]
    assert updated["body"].startswith("Seen by QA.")
    assert "debug" not in updated["body"]
    assert site.repository.log(head)[0].parents == [site.repository.tip()]

    site.configure(**BY_REQUEST)
    assert site.planned_drift() == [f"Pull request {pull['html_url']} has not been merged"]
    site.terraform.apply()
    assert reviewer.requests("open") == request_branches(site) == []
    assert log_level(site) == "info"
    site.assert_plan_is_empty()

    reviewer.merge(leave_open(site, reviewer, "to debug", log_level="debug"), "squash")
    site.flux.sync()  # with no provider running
    site.terraform.apply()

    assert log_level(site) == "debug"
    assert len(reviewer.requests()) == 3
    assert request_branches(site) == site.flux.pruned == []
    site.assert_plan_is_empty()


def test_declined_request_and_conflict_are_explained(site, reviewer):
    applying, pull = propose(site, reviewer, log_level="debug")
    reviewer.set_state(pull, "closed")
    error = applying.wait(check=False).error_text
    assert "closed the request without merging it" in error
    assert pull["html_url"] in error

    assert "has this very change" in site.refusal(**BY_REQUEST, log_level="debug")

    applying, pull = propose(site, reviewer, interval="5m")
    assert site.repository.read(COMPONENTS, pull["head"]["ref"]) == site.repository.read(COMPONENTS)
    reviewer.commit({"notes.md": "The base moves on.\n"})
    reviewer.api("POST", f"/pulls/{pull['number']}/update")  # merges the base into the request
    reviewer.commit({SYNC: site.repository.read(SYNC).replace("1m0s", "2m0s")})
    error = applying.wait(check=False).error_text
    assert "has a conflict" in error
    assert SYNC in error

    applying = site.terraform.start_apply()
    head = pull["head"]["ref"]
    wait_until(lambda: site.repository.log(head)[0].parents == [site.repository.tip()], "a rebuild")
    reviewer.merge(pull)
    assert "An edit in Git will be overwritten" in applying.wait().warning_text
    assert site.get("GitRepository")["spec"]["interval"] == "5m0s"


def test_reviewers_work_is_kept_and_guarded(site, reviewer):
    pull = leave_open(site, reviewer, "to debug", log_level="debug")
    head = pull["head"]["ref"]
    theirs = reviewer.commit({"notes.md": "Reviewed.\n"}, head)

    leave_open(site, reviewer, "interval", interval="5m")

    assert site.repository.log(head)[0].parents == [theirs]
    assert site.repository.read(COMPONENTS, head) == site.repository.read(COMPONENTS)

    rendered = site.repository.read(SYNC, head)
    reviewer.commit({SYNC: rendered.replace("5m0s", "7m0s")}, head)
    error = site.refusal(**BY_REQUEST, interval="5m")
    assert "does not overwrite that work" in error
    assert SYNC in error

    theirs = reviewer.commit({SYNC: rendered, DB: None}, head)
    assert "Delete it once" in site.apply(**BY_REQUEST).warning_text
    assert (reviewer.requests("open"), site.repository.tip(head)) == ([], theirs)
    site.assert_plan_is_empty()

    applying, pull = propose(site, reviewer, interval="5m")
    reviewer.merge(pull)
    result = applying.wait(check=False)

    assert "Someone has added to the pull request" in result.warning_text
    assert "ConfigMap default/db" in result.error_text
    assert "has been merged, and this apply has not acted on it" in result.error_text
    assert site.flux.pruned == []


def test_guard_sees_a_merge_that_comes_before_its_variables(site):
    def variables(inline, supplied):
        sources = [{"kind": "ConfigMap", "name": "vars"}]
        return {
            "config_maps": {"vars": {"data": {"region": "west", **supplied}}},
            "kustomization_spec": {"postBuild": {"substitute": inline, "substituteFrom": sources}},
        }

    site.repository.commit({f"{PATH}/db.yaml": config_map("db-${env:=staging}")})
    site.apply(**LEAN, **variables({"env": "prod"}, {}))
    site.git["pull_request"] = {"host": "none"}

    error = site.refusal(**BY_REQUEST, **variables({"team": "a"}, {"env": "prod"}))

    assert "ConfigMap default/db-prod" in error
    assert "in an apply of their own first" in error


def test_reviewers_edit_in_a_merge_commit_is_kept(site):
    site.apply(**LEAN, wait_for="none")
    site.git["pull_request"] = {"host": "none"}
    site.configure(**BY_REQUEST, interval="5m")
    applying = site.terraform.start_apply()
    (branch,) = wait_until(lambda: request_branches(site), "the branch")
    ours, _, ref = branch.split()
    base = site.repository.commit({"notes.md": "The base moves on.\n"})
    site.repository.create_branch("resolved")
    edited = site.repository.read(SYNC, ours).replace("5m0s", "7m0s")
    tree = site.repository.commit({SYNC: edited}, branch="resolved") + "^{tree}"
    merge = site.repository.git(
        "commit-tree", tree, "-p", ours, "-p", base, "-m", "Resolve"
    ).strip()
    site.repository.git("update-ref", ref, merge)

    assert "does not overwrite that work" in applying.wait(check=False).error_text
    assert "does not overwrite that work" in site.terraform.apply(check=False).error_text
    assert site.repository.tip(ref) == merge


def test_auto_merge_waits_for_the_checks_and_a_token_needs_its_right(site, review):
    reviewer = review(enable_status_check=True, status_check_contexts=["policy"])
    site.git = reviewer.git_settings(token="wrong")
    assert "does not accept the token" in site.refusal(**BY_REQUEST)
    site.git = reviewer.git_settings(token=reviewer.token("read:repository"))
    site.configure(**BY_REQUEST)
    error = site.terraform.apply(check=False).error_text
    assert "The token lacks the right" in error
    assert "with no request" in error

    site.git = reviewer.git_settings(token=reviewer.token("write:repository"), auto_merge=True)
    applying, pull = propose(site, reviewer)

    def is_scheduled():
        events = reviewer.api("GET", f"/issues/{pull['number']}/timeline") or []
        return any(event["type"] == "pull_scheduled_merge" for event in events)

    wait_until(is_scheduled, "auto-merge to be turned on")
    assert COMPONENTS not in site.repository.paths()
    reviewer.report_check(pull, "policy", "success")
    applying.wait()
    site.assert_synced()

    site.apply(**BY_REQUEST, timeouts={"delete": "30s"})
    result = site.terraform.destroy()  # its check never passes

    assert reviewer.wait_for_request()["html_url"] in result.warning_text
    assert site.terraform.resources() == {}
    site.assert_flux_is_gone()


def test_without_an_api_the_branch_is_the_request(site):
    site.repository.commit(usual_layout(PATH, "clusters/new"))
    site.apply(**LEAN, kustomization_override=ANNOTATED)
    site.flux.wait_for("Kustomization", "apps")
    assert "cannot tell which kind of host" in site.refusal(**BY_REQUEST, log_level="debug")
    site.git["pull_request"] = {"host": "none"}

    def leave_branch(**attributes):
        site.configure(**BY_REQUEST | attributes)
        applying = site.terraform.start_apply()
        (branch,) = wait_until(lambda: request_branches(site), "the branch")
        applying.interrupt()
        assert applying.wait(check=False).exit_code != 0
        return branch.split()[2]

    def sync_until_ready():
        """A merge may restart source-controller, which then has no artifact for a moment."""
        wait_until(lambda: condition(site.flux.sync(), "Ready")["status"] == "True", "a good sync")
        site.flux.wait_for("GitRepository", "flux-system")

    def merge_by_hand(**attributes):
        branch = leave_branch(**attributes)
        site.repository.git("update-ref", "refs/heads/main", branch)
        site.repository.git("update-ref", "-d", branch)
        sync_until_ready()

    leave_branch(log_level="debug")  # the state still has the former mode
    site.apply(**LEAN, kustomization_override=ANNOTATED)
    assert request_branches(site) == []

    variables = {
        "secret_name": "login",
        "config_maps": {"vars": {"data": {"region": "west"}}},
        "kustomization_spec": {
            "postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
        },
    }
    merge_by_hand(**variables)
    sync_until_ready()  # with the new settings
    site.terraform.apply()
    for crd in site.cluster.api.items("CustomResourceDefinition"):
        assert "team" not in crd["metadata"]["annotations"]
    assert "Merge the destroy's" in site.refusal(**BY_REQUEST, **variables, namespace="gitops")

    merge_by_hand(**variables, path="clusters/new")
    site.terraform.apply()

    assert site.get("Kustomization")["spec"]["path"] == "./clusters/new"
    assert request_branches(site) == site.flux.pruned == []
    site.assert_plan_is_empty()


@pytest.mark.stand_in_only
def test_each_stop_of_an_upgrade_is_a_request(site, review, mirror):
    reviewer = review()
    applying, pull = propose(site, reviewer, manifests_path=mirror.url, version="v2.2.3")
    reviewer.merge(pull)
    applying.wait()

    applying, pull = propose(
        site, reviewer, "to v2.7.0", manifests_path=mirror.url, version="v2.9.3"
    )
    reviewer.merge(pull)
    reviewer.merge(reviewer.wait_for_request("from v2.7.0 to v2.9.3"), "squash")
    applying.wait()

    site.assert_synced()
    site.assert_plan_is_empty()
