"""The stand-in behaves as Flux's controllers do. Run this under FLUX_CONTROLLERS too."""

import json
from functools import partial

import pytest

from lab import condition, wait_until
from lab.bare_flux import (
    CONTROLLERS,
    NAMESPACE,
    PREFIX,
    SOURCE_API,
    add_source,
    await_kinds,
    config_map,
    install_controllers,
    kustomization,
    login,
    manifest,
    publish_files,
    states,
)
from lab.flux_cli import flux_cli
from lab.programs import run
from lab.ssh_keys import generate_key
from lab.watch import Watch


@pytest.fixture
def install(cluster, flux):
    return partial(install_controllers, cluster)


@pytest.fixture
def publish(cluster, flux, repository, git_http):
    return partial(publish_files, cluster, flux, repository, git_http)


def test_flux_bootstraps_and_prunes_itself_if_its_files_leave_git(
    cluster, flux, repository, git_ssh
):
    flux_cli(
        cluster,
        *("bootstrap", "git", "--silent", "--path=clusters/a", "--timeout=2m"),
        *("--url", git_ssh.url_of(repository), "--private-key-file", git_ssh.key.path),
    )
    assert flux.sync()["status"]["lastAppliedRevision"] == f"main@sha1:{repository.tip()}"
    assert flux.pruned == []
    repository.commit({"clusters/a/flux-system/gotk-sync.yaml": ""})
    flux.reconcile("GitRepository", NAMESPACE)
    wait_until(lambda: "Deployment/flux-system/source-controller" in flux.pruned)


@pytest.mark.stand_in_only
@pytest.mark.parametrize("version", ["v2.2.3", "v2.6.4", "v2.7.0", "v2.9.3"])
def test_other_releases_apply_too(lab, cluster, flux, publish, mirror, version):
    folder = lab.folder("release")
    run("tar", "-xzf", mirror.archive(version), cwd=folder)
    overlay = {"namespace": NAMESPACE, "resources": [f"{name}.yaml" for name in CONTROLLERS]}
    (folder / "kustomization.yaml").write_text(json.dumps(overlay))
    cluster.api.apply(manifest("v1", "Namespace", NAMESPACE))
    cluster.api.apply_yaml(run("kustomize", "build", folder).decode())
    await_kinds(cluster)
    publish({"app/a.yaml": config_map("a")})
    cluster.api.apply(kustomization("app"))
    flux.wait_for("Kustomization", "app")
    assert cluster.api.names("ConfigMap", NAMESPACE) == ["a"]


def test_each_kind_of_ref_gives_its_revision(cluster, flux, install, repository, git_http):
    install()
    first = repository.commit({"a": "1"})
    repository.tag("v1.2.0", annotated=True)
    second = repository.commit({"a": "2"})
    repository.tag("v2.0.0")
    cases = [
        ({"branch": "main"}, f"main@sha1:{second}"),
        ({"tag": "v1.2.0"}, f"v1.2.0@sha1:{first}"),
        ({"semver": ">=1.0.0 <2"}, f"v1.2.0@sha1:{first}"),
        ({"semver": "2.x"}, f"v2.0.0@sha1:{second}"),
        ({"name": "refs/heads/main"}, f"refs/heads/main@sha1:{second}"),
        ({"commit": first}, f"sha1:{first}"),
        ({"commit": first, "branch": "main"}, f"main@sha1:{first}"),
    ]
    for index, (ref, revision) in enumerate(cases):
        add_source(cluster, f"s{index}", git_http.url_of(repository), login(git_http), ref=ref)
        source = flux.wait_for("GitRepository", f"s{index}")
        assert source["status"]["artifact"]["revision"] == revision
    assert git_http.counts["requests"] == 0


def test_a_source_fetches_only_with_the_right_secret(
    lab, cluster, flux, install, repository, git_https, git_ssh
):
    install()
    repository.commit({"a": "1"})
    https, ssh = git_https.url_of(repository), git_ssh.url_of(repository)
    trust = {"ca.crt": lab.authority.root.pem}
    stranger = generate_key(lab.directory)
    locked = generate_key(lab.directory, passphrase="open")
    git_ssh.authorize(locked, read_only=True)
    keys = {"identity": git_ssh.key.private, "known_hosts": git_ssh.known_hosts}
    wrong_host = f"[127.0.0.1]:{git_ssh.port} {stranger.public}"
    app = lab.github_app(git_https)
    app_keys = {
        "githubAppID": app.app_id,
        "githubAppInstallationID": app.installation_id,
        "githubAppPrivateKey": app.private_key,
        "githubAppBaseURL": app.url,
    }
    cases = [
        (https, trust | login(git_https), {}, "stored artifact"),
        (https, trust | {"bearerToken": git_https.add_bearer_token()}, {}, "stored artifact"),
        (https, trust | app_keys, {"provider": "github"}, "stored artifact"),
        (https, trust | app_keys, {}, "has github app data but provider is not set to github"),
        (https, login(git_https), {}, "x509: certificate signed by unknown authority"),
        (https, trust | {"username": "git", "password": "no"}, {}, "authentication required"),
        (https + "x", trust | login(git_https), {}, "repository not found"),
        (https, {}, {"secretRef": {"name": "no"}}, "failed to get secret 'flux-system/no'"),
        (ssh, keys, {}, "stored artifact"),
        (ssh, keys | {"identity": locked.private, "password": "open"}, {}, "stored artifact"),
        (ssh, keys | {"identity": stranger.private}, {}, "ssh: unable to authenticate"),
        (ssh, keys | {"known_hosts": wrong_host}, {}, "knownhosts: key mismatch"),
        (ssh, keys | {"known_hosts": ""}, {}, "'known_hosts' is required"),
        (ssh, keys, {"ref": {"branch": "no"}}, 'couldn\'t find remote ref "refs/heads/no"'),
    ]
    for index, (url, secret, spec, expected) in enumerate(cases):
        add_source(cluster, f"s{index}", url, secret, **spec)
        source = flux.reconcile("GitRepository", f"s{index}")
        assert expected in condition(source, "Ready")["message"]
        cluster.api.delete("GitRepository", f"s{index}", NAMESPACE)
    assert source["status"]["observedGeneration"] == -1
    assert states(source) == {
        "Ready": ("False", "GitOperationFailed"),
        "FetchFailed": ("True", "GitOperationFailed"),
        "Reconciling": ("True", "ProgressingWithRetry"),
    }


def test_status_runs_ahead_of_the_artifact(lab, cluster, flux, install, repository, git_http):
    install()
    repository.commit({"a": "1"})
    seen = []
    path = f"/apis/{SOURCE_API}/gitrepositories"
    lab.own(watch := Watch(cluster.api, path, lambda _, new: seen.append(new["status"])))
    watch.start()
    add_source(cluster, "first", git_http.url_of(repository), login(git_http))
    flux.wait_for("GitRepository", "first")
    wait_until(lambda: any("artifact" in status for status in seen))

    seen.clear()
    spec = cluster.api.get("GitRepository", "first", NAMESPACE)["spec"]
    requested = {"reconcile.fluxcd.io/requestedAt": "now"}
    cluster.api.apply(manifest(SOURCE_API, "GitRepository", "second", requested, spec=spec))
    wait_until(lambda: seen and "artifact" in seen[-1])
    assert {"observedGeneration": -1, "lastHandledReconcileAt": "now"} in seen
    assert "artifact" not in seen[-2]
    assert condition({"status": seen[-2]}, "Ready")["status"] == "True"


def test_what_leaves_git_is_pruned_unless_it_is_protected(cluster, flux, install, publish):
    install()
    files = {
        "app/plain.yaml": config_map("plain"),
        "app/kept.yaml": config_map("kept", {PREFIX + "prune": "Disabled"}),
        "app/ignored.yaml": config_map("ignored", {PREFIX + "ssa": "Ignore"}),
        "app/hidden.yaml": config_map("hidden"),
    }
    publish(files | {"app/README": ""})
    cluster.api.apply(kustomization("app"))
    inventory = flux.wait_for("Kustomization", "app")["status"]["inventory"]["entries"]
    assert {"id": "flux-system_plain__ConfigMap", "v": "v1"} in inventory
    assert cluster.api.names("ConfigMap", NAMESPACE) == ["hidden", "kept", "plain"]
    publish({"app/plain.yaml": None, "app/kept.yaml": None, ".sourceignore": "hidden.yaml"})
    wait_until(lambda: cluster.api.names("ConfigMap", NAMESPACE) == ["kept"])
    flux.reconcile("Kustomization", "app")
    assert flux.pruned == ["ConfigMap/flux-system/plain", "ConfigMap/flux-system/hidden"]


def test_labels_that_are_only_in_the_cluster_decide_what_is_pruned(cluster, flux, install, publish):
    install()
    changes = {
        "plain": {},
        "labelled": {"labels": {PREFIX + "prune": "disabled"}},
        "annotated": {"annotations": {PREFIX + "prune": "disabled"}},
        "claimed": {"labels": {PREFIX + "name": "another"}},
        "disowned": {"labels": {PREFIX + "namespace": None}},
    }
    publish({f"app/{name}.yaml": config_map(name) for name in changes} | {"app/README": ""})
    cluster.api.apply(kustomization("app"))
    flux.wait_for("Kustomization", "app")
    for name, metadata in changes.items():
        cluster.api.patch("ConfigMap", name, NAMESPACE, {"metadata": metadata})
        if name == "annotated":  # the marks outlive a sync, which would restore the owner labels
            flux.reconcile("Kustomization", "app")
    publish({f"app/{name}.yaml": None for name in changes})
    assert not flux.reconcile("Kustomization", "app")["status"]["inventory"]["entries"]
    assert flux.pruned == ["ConfigMap/flux-system/plain"]


def test_deleting_a_kustomization_follows_its_policy(cluster, flux, install, publish):
    install()
    specs = {
        "mirrored": {},
        "unpruned": {"prune": False},
        "deleted": {"prune": False, "deletionPolicy": "Delete"},
        "orphaned": {"deletionPolicy": "Orphan"},
        "suspended": {},
    }
    publish({f"{name}/map.yaml": config_map(name) for name in specs})
    for name, spec in specs.items():
        cluster.api.apply(kustomization(name, **spec))
        flux.wait_for("Kustomization", name)
    cluster.api.apply(kustomization("suspended", suspend=True))
    for name in specs:
        cluster.api.delete("Kustomization", name, NAMESPACE)
    wait_until(lambda: not cluster.api.items("Kustomization"))
    assert cluster.api.names("ConfigMap", NAMESPACE) == ["orphaned", "suspended", "unpruned"]


def test_a_failure_names_its_cause(cluster, flux, install, publish):
    install()
    invalid = manifest("v1", "ConfigMap", "Bad_Name")
    publish(
        {
            "broken/a.yaml": "a: [",
            "invalid/a.yaml": json.dumps(invalid),
            "ok/a.yaml": config_map("a"),
        }
    )
    cases = [
        ("absent", {}, "ArtifactFailed", "kustomization path not found"),
        ("broken", {}, "BuildFailed", "failed to decode Kubernetes YAML"),
        ("invalid", {}, "ReconciliationFailed", "ConfigMap/flux-system/Bad_Name dry-run failed"),
        ("ok", {"serviceAccountName": "weak"}, "ReconciliationFailed", "is forbidden"),
        (
            "late",
            {"dependsOn": [{"name": "broken"}]},
            "DependencyNotReady",
            "dependency 'flux-system/broken' is not ready",
        ),
    ]
    for name, spec, reason, message in cases:
        cluster.api.apply(kustomization(name, **spec))
        failed = flux.wait_for("Kustomization", name, ready=False)
        assert condition(failed, "Ready")["reason"] == reason
        assert message in condition(failed, "Ready")["message"]
        assert failed["status"]["observedGeneration"] == -1


def test_variables_are_substituted_after_the_build(cluster, flux, install, publish):
    install()
    forms = {
        "${env} $env $${env} $$": "prod $env ${env} $",
        "${first} ${both} ${secret} ${lines}": "map secret hidden ab",
        "${unset:=a} ${unset:-b} ${unset=c} ${empty:=d}": "a b c d",
        "${env:=e} ${unset:=${env}}": "prod prod",
        "${env^} ${env^^} ${#env} ${env:1} ${env:1:2} ${host,,}": "Prod PROD 4 rod ro a.b.c",
        "${host#*.} ${host##*.} ${host%.*} ${host%%.*}": "B.C C A.B A",
        "${host/./-} ${host//./-} ${host/#A/x} ${host/%C/x}": "A-B.C A-B-C x.B.C A.B.x",
    }
    data = {str(index): form for index, form in enumerate(forms)}
    exempt = manifest("v1", "ConfigMap", "exempt", {PREFIX + "substitute": "disabled"}, data=data)
    named = manifest("v1", "ConfigMap", "team-${env}", data=data)
    publish({"app/a.yaml": json.dumps(named), "app/b.yaml": json.dumps(exempt)})
    from_map = {"first": "map", "both": "map", "env": "map", "lines": "a\nb\n"}
    cluster.api.apply(manifest("v1", "ConfigMap", "vars", data=from_map))
    cluster.api.apply(
        manifest("v1", "Secret", "vars", stringData={"both": "secret", "secret": "hidden"})
    )
    sources = [{"kind": kind, "name": "vars"} for kind in ("ConfigMap", "Secret")]
    sources.append({"kind": "Secret", "name": "absent", "optional": True})

    def sync(env):
        values = {"env": env, "empty": "", "host": "A.B.C"}
        cluster.api.apply(
            kustomization("app", postBuild={"substitute": values, "substituteFrom": sources})
        )
        flux.wait_for("Kustomization", "app")

    sync("prod")
    found = cluster.api.get("ConfigMap", "team-prod", NAMESPACE)["data"]
    assert list(found.values()) == list(forms.values())
    assert cluster.api.get("ConfigMap", "exempt", NAMESPACE)["data"] == data
    sync("test")
    assert flux.pruned == ["ConfigMap/flux-system/team-prod"]


@pytest.mark.parametrize(
    ("tag", "gate", "strict"),
    [
        ("v1.8.0", None, False),
        ("v1.8.0", "true", True),
        ("v1.9.0", None, True),
        ("v1.9.0", "false", False),
    ],
)
def test_an_unset_variable_fails_only_in_strict_mode(
    cluster, flux, install, publish, tag, gate, strict
):
    install(*([f"--feature-gates=StrictPostBuildSubstitutions={gate}"] if gate else []), tag=tag)
    publish({"app/a.yaml": json.dumps(manifest("v1", "ConfigMap", "a", data={"a": "a${unset}"}))})

    def outcome(post_build):
        cluster.api.apply(kustomization("app", postBuild=post_build))
        ready = condition(flux.reconcile("Kustomization", "app"), "Ready")
        if ready["reason"] == "BuildFailed":
            return ready["message"]
        return cluster.api.get("ConfigMap", "a", NAMESPACE)["data"]["a"]

    assert outcome({}) == "a${unset}"  # with no variable at all, nothing is substituted
    result = outcome({"substitute": {"other": "1"}})
    assert 'variable not set (strict mode): "unset"' in result if strict else result == "a"
    missing = {"substituteFrom": [{"kind": "ConfigMap", "name": "absent"}]}
    assert "substitute from 'ConfigMap/absent' error" in outcome(missing)


def test_a_waiting_parent_starves_its_child_of_the_only_worker(cluster, flux, install, publish):
    install("--concurrent=1")
    publish({"parent/a.yaml": json.dumps(kustomization("child")), "child/a.yaml": config_map("a")})
    cluster.api.apply(kustomization("parent", wait=True))

    def get(name):
        return cluster.api.get("Kustomization", name, NAMESPACE)

    wait_until(lambda: condition(get("parent"), "Healthy"))
    assert states(get("parent")) == {
        "Ready": ("Unknown", "Progressing"),
        "Reconciling": ("True", "Progressing"),
        "Healthy": ("Unknown", "Progressing"),
    }
    assert condition(get("parent"), "Healthy")["message"].endswith("with a timeout of 9m30s")
    assert get("child")["status"] == {"observedGeneration": -1}
    install("--concurrent=2", "--requeue-dependency=1s")
    assert states(flux.wait_for("Kustomization", "parent"))["Healthy"] == ("True", "Succeeded")


def test_pods_fail_heal_and_linger_on_request(cluster, flux, install):
    def pod(name):
        return next(iter(cluster.api.items("Pod", NAMESPACE, f"app={name}")), {})

    flux.kubelet.fail("source-controller", "image-pull")
    flux.kubelet.fail("kustomize-controller", "unschedulable")
    install()
    wait_until(lambda: "ImagePullBackOff" in str(pod("source-controller")))
    wait_until(lambda: condition(pod("kustomize-controller"), "PodScheduled").get("reason"))
    flux.kubelet.heal()
    cluster.kubectl("-n", NAMESPACE, "rollout", "status", "deployment", "--timeout=90s")
    flux.kubelet.fail("source-controller", "crash-loop")
    wait_until(lambda: "CrashLoopBackOff" in str(pod("source-controller")))

    flux.kubelet.delay_termination(600)
    cluster.api.delete("Deployment", "kustomize-controller", NAMESPACE)
    wait_until(lambda: "deletionTimestamp" in pod("kustomize-controller")["metadata"])
    cluster.api.apply(kustomization("app"))
    assert flux.wait_for("Kustomization", "app", ready=False)["metadata"]["finalizers"]
    flux.kubelet.delay_termination(0)
    wait_until(lambda: not pod("kustomize-controller"))


def test_two_replicas_become_ready_and_one_of_them_acts(cluster, flux, install, publish):
    install(replicas=2)
    cluster.kubectl("-n", NAMESPACE, "rollout", "status", "deployment", "--timeout=90s")
    publish({"app/a.yaml": config_map("a")})
    cluster.api.apply(kustomization("app"))
    flux.wait_for("Kustomization", "app")
    assert cluster.api.names("ConfigMap", NAMESPACE) == ["a"]
