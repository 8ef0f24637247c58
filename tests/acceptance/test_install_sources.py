"""The prune guard and the wait of a flux_install, for each way of reaching a source."""

import json

import pytest

from lab.install_site import FLEET, pull_secret, without
from lab.layers import Layer, tar_gz
from lab.layouts import settle
from lab.processes import free_port
from lab.site import PATH, config_map
from lab.web import Response

NO_DB = without(FLEET, "apps/db.yaml")


def test_change_that_would_prune_is_refused_with_the_objects_named(install):
    install.push("v1", FLEET | {"other/team.yaml": config_map("team")})
    digest = install.push("2.0.0", NO_DB).split("@")[1]
    install.registry.push("other", "v1", NO_DB)
    install.apply(sync=install.sync(), wait_for="tree")

    for change in (
        {"ref": {"tag": "2.0.0"}},
        {"ref": {"digest": digest}},
        {"ref": {"semver": ">=2"}},
        {"url": install.registry.url_of("other")},
        {"path": "other"},
        {"source_spec": {"insecure": True, "ignore": "db.yaml"}},
    ):
        assert "ConfigMap default/db" in install.plan_error(sync=install.sync(**change)), change
    missing = install.refusal(sync=install.sync("v9"), allow_prune=True)
    assert 'tag "v9"' in missing
    assert "not found" in missing

    install.apply(sync=install.sync(ref={"digest": digest}), allow_prune=True, wait_for="tree")

    install.assert_applied(digest)
    assert install.workloads == ["team", "web"]
    assert install.get("OCIRepository")["spec"]["ref"] == {"digest": digest}
    install.assert_plan_is_empty()


def test_new_tag_and_new_path_in_one_apply_prune_nothing(install):
    moved = {path.replace(PATH, "clusters/new"): text for path, text in FLEET.items()}
    install.push("v1", FLEET | {"clusters/new/other.yaml": config_map("other")})
    revision = install.push("v2", moved | {f"{PATH}/other.yaml": config_map("other")})
    install.apply(sync=install.sync(), wait_for="tree")

    install.apply(sync=install.sync("v2", path="clusters/new"))

    install.assert_applied(revision)
    settle(install)
    assert install.workloads == ["db", "team", "web"]
    assert install.flux.pruned == []


def test_private_registry_with_a_password_that_rotates(install, lab):
    registry = install.registry = lab.registry(tls=True, authenticated=True)
    revision = install.push("v1", FLEET)
    install.push("v2", NO_DB)
    authority = {"data": {"ca.crt": lab.authority.root.pem}}
    access = {"secret_name": "login", "source_spec": {"certSecretRef": {"name": "ca"}}}

    def settings(tag):
        secrets = {"login": pull_secret(registry), "ca": authority}
        return {"sync": install.sync(tag, **access), "secrets": secrets, "wait_for": "tree"}

    assert "not checked" not in install.apply(**settings("v1")).warning_text
    assert "ConfigMap default/db" in install.plan_error(**settings("v2"))

    registry.change_password()
    assert "not checked" not in install.apply(**settings("v1")).warning_text

    install.assert_applied(revision)
    assert install.flux.reconcile("OCIRepository", "flux-system")["status"]["artifact"]
    install.assert_plan_is_empty()


def test_token_authentication_against_gitea(install, gitea):
    registry = install.registry = gitea.registry
    revision = install.push("v1", FLEET)
    install.push("v2", NO_DB)
    settings = {"secrets": {"login": pull_secret(registry)}, "wait_for": "tree"}

    install.apply(**settings, sync=install.sync(secret_name="login"))

    install.assert_applied(revision)
    error = install.plan_error(**settings, sync=install.sync("v2", secret_name="login"))
    assert "ConfigMap default/db" in error


def test_docker_credential_helper_is_used_and_no_login_follows_a_redirect(install, lab):
    registry = install.registry = lab.registry(authenticated=True)
    install.push("v1", {"elsewhere/web.yaml": config_map("web")})
    front = lab.blob_redirector(registry)
    home = install.terraform.home
    (home / ".docker").mkdir()
    (home / ".docker/config.json").write_text(
        json.dumps({"credHelpers": {registry.host(front): "lab"}})
    )
    helper = home / "docker-credential-lab"
    login = json.dumps({"Username": registry.username, "Secret": registry.password})
    helper.write_text(f"#!/bin/sh\necho '{login}'\n")
    helper.chmod(0o755)
    install.terraform.env["PATH"] = f"{home}:/bin"
    install.configure(sync=install.sync(url=registry.url_of("fleet", front)))

    assert f'there is no directory "{PATH}"' in install.terraform.plan().warning_text

    assert front.storage_requests
    assert not any("Authorization" in request.headers for request in front.storage_requests)


def test_source_that_only_the_cluster_can_read_installs_and_its_changes_are_unknown(install):
    first, second = install.push("v1", FLEET), install.push("v2", FLEET | {"README": ""})

    def refuse_provider(request):
        is_provider = "terraform-provider-flux" in request.headers.get("User-Agent", "")
        return Response(403) if is_provider else None

    install.registry.before = refuse_provider

    assert "cannot read" in install.apply(sync=install.sync(), wait_for="tree").warning_text
    install.assert_applied(first)
    install.assert_plan_is_empty()

    install.apply(sync=install.sync(interval="5m"))
    assert "Cannot tell what Flux would delete" in install.refusal(sync=install.sync("v2"))
    install.apply(sync=install.sync("v2"), allow_prune=True)
    install.assert_applied(second)


def test_wait_names_a_missing_tag_and_a_refused_login_and_then_converges(install, lab):
    registry = install.registry = lab.registry(authenticated=True)
    install.push("other", FLEET)

    def apply(password=None):
        secrets = {"login": pull_secret(registry, password)}
        install.configure(sync=install.sync(secret_name="login"), secrets=secrets)
        return install.terraform.apply(check=False)

    refused = apply("wrong-password").error_text
    assert "UNAUTHORIZED" in refused
    assert "cannot authenticate. Check Secret flux-system/login" in refused
    assert "wrong-password" not in refused

    missing = apply()
    assert 'tag "v1"' in missing.warning_text
    assert "MANIFEST_UNKNOWN" in missing.error_text
    assert install.terraform.resources() == {}

    revision = install.push("v1", FLEET)
    assert apply().exit_code == 0
    install.assert_applied(revision)
    install.assert_plan_is_empty()


def test_bad_input_is_named_at_plan(install):
    url, sync = install.registry.url_of("fleet"), install.sync
    install.push("v1", FLEET)
    install.registry.push_layer("fleet", "escapes", tar_gz({"../x.yaml": ""}))
    install.registry.push_layer("fleet", "corrupt", tar_gz(FLEET)[:-20])
    install.registry.push_layer("fleet", "huge", Layer(tar_gz(FLEET), stated_size=1 << 40))
    opaque = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "theirs"}}
    opaque["metadata"]["namespace"] = "flux-system"
    install.cluster.api.apply_yaml(
        "{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}"
    )
    install.cluster.api.apply(opaque)
    untyped = {"login": {"data": {".dockerconfigjson": "{}"}}}
    azure = {"service_account_annotations": {"azure.workload.identity/client-id": "1"}}
    git = {"url": f"http://127.0.0.1:{free_port()}/fleet.git"}

    for settings, expected in (
        ({"sync": sync(url=f"{url}:v1")}, "tag"),
        ({"sync": sync(ref={"tag": "v1", "semver": "1.x"})}, "It sets semver and tag"),
        ({"sync": sync(ref={"branch": "main"})}, "exactly one of tag, semver, digest"),
        ({"sync": {"kind": "Bucket"}}, "spec.bucketName is required"),
        ({"sync": {"url": "https://me:hunter22@127.0.0.1:1/a"}}, "it holds a login"),
        ({"sync": sync(secret_name="login"), "secrets": untyped}, "has type Opaque"),
        ({"sync": sync(secret_name="theirs")}, "has type Opaque"),
        ({"sync": git | {"provider": "gcp"}}, 'spec.provider cannot be "gcp"'),
        ({"sync": git | {"provider": "aws"}}, "needs Flux v2.9.0"),
        (
            {"sync": sync(provider="azure"), "controllers": {"source-controller": azure}},
            "azure.workload.identity/use",
        ),
        ({"sync": sync("escapes")}, "../x.yaml"),
        ({"sync": sync("corrupt")}, "Flux cannot use the source"),
        ({"sync": sync("huge")}, "Flux cannot use the source"),
    ):
        error = install.plan_error(**settings)
        assert expected in error, settings
        assert "hunter22" not in error


@pytest.mark.real_controllers_only
def test_wait_names_a_failed_signature_and_passes_a_good_one(install, lab):
    key, revision = lab.cosign_key(), install.push("v1", FLEET)
    verify = {"provider": "cosign", "secretRef": {"name": "cosign"}}
    install.configure(
        sync=install.sync(source_spec={"insecure": True, "verify": verify}),
        secrets={"cosign": {"data": {"cosign.pub": key.public}}},
    )

    assert "failed to verify the signature" in install.terraform.apply(check=False).error_text

    key.sign(install.registry, "fleet", revision.split("@")[1])
    install.terraform.apply()
    install.assert_applied(revision)
    install.assert_plan_is_empty()


@pytest.mark.real_controllers_only
def test_root_follows_a_bucket(install, lab):
    s3 = lab.s3()
    s3.create_bucket("fleet")
    revision = s3.upload("fleet", {f"{PATH}/team.yaml": config_map("team")})
    sync = {"kind": "Bucket", "source_spec": s3.source_spec("fleet"), "secret_name": "s3"}
    secrets = {"s3": {"data_wo": s3.credentials}}

    install.apply(sync=sync | {"path": PATH}, secrets=secrets)

    install.assert_applied(revision)
    assert install.workloads == ["team"]
    install.assert_plan_is_empty()
    error = install.refusal(sync=sync | {"path": "other"}, secrets=secrets)
    assert "Cannot tell what Flux would delete" in error
