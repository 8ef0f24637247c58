"""`secrets`, `config_maps` and `prerequisites`, which both installing resources have."""

import base64
import json
import textwrap
import zipfile

import pytest

from lab import hcl
from lab.install_site import CNI, INSTALL
from lab.layouts import LEAN, namespace
from lab.site import PATH, config_map

POOL = "{apiVersion: example.com/v1, kind: Pool, metadata: {name: pods, namespace: ignored}}"
POOL_CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Pool, plural: pools}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""
EPHEMERAL = 'variable "key" {\n  type = string\n  ephemeral = true\n}\n'
ROOT = {
    "decryption": {"provider": "sops", "secretRef": {"name": "sops-age"}},
    "postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]},
}


@pytest.fixture(params=["flux_bootstrap_git", "flux_install"])
def deploying(request, site, install):
    """A site, and a function that publishes files and gives the settings that sync them."""

    def commit(files):
        site.repository.commit(files)
        return LEAN | {"kustomization_spec": ROOT}

    def push(files):
        install.push("v1", files)
        return {"sync": install.sync(kustomization_spec=ROOT)}

    return (site, commit) if request.param == "flux_bootstrap_git" else (install, push)


def test_sops_key_and_variables_are_there_for_the_first_sync(deploying, lab):
    (site, publish), key, api = deploying, lab.age_key(), deploying[0].cluster.api
    files = {
        f"{PATH}/secret.yaml": key.encrypted_secret("db", {"password": "s3cret"}),
        f"{PATH}/cache.yaml": config_map("cache-${region}") + "data: {size: '${size}'}\n",
    }
    secrets = {"sops-age": {"data_wo": {"age.agekey": key.private}}}
    settings = publish(files) | {"secrets": secrets}

    def variables(**values):
        return {"config_maps": {"vars": {"data": {"region": "eu", "size": "small"} | values}}}

    site.apply(**settings, **variables())

    assert base64.b64decode(site.get("Secret", "db", "default")["data"]["password"]) == b"s3cret"
    assert site.get("ConfigMap", "cache-eu", "default")["data"] == {"size": "small"}
    site.assert_plan_is_empty()

    assert "ConfigMap default/cache-eu" in site.refusal(**settings, **variables(region="us"))
    with site.undisturbed():
        site.apply(**settings, **variables(size="large"))
    assert site.get("ConfigMap", "cache-eu", "default")["data"] == {"size": "large"}

    site.terraform.destroy()
    assert api.get("Secret", "sops-age", "flux-system") is None
    assert api.get("ConfigMap", "vars", "flux-system") is None
    assert api.get("Namespace", "flux-system") is None


def test_write_only_data_rotates_with_no_counter_and_reaches_no_file(either_install):
    install, terraform = either_install, either_install.terraform
    entry = {"data_wo": {"token": hcl.Expression("var.key")}}
    settings = {"secrets": {"token": entry}, "wait_for": "none"}
    terraform.env["TF_VAR_key"] = "first-value"
    install.apply(EPHEMERAL, **settings)
    install.assert_plan_is_empty()

    terraform.env |= {"TF_VAR_key": "second-value", "TF_LOG_PROVIDER": "trace"}
    plan = terraform.plan()
    applied = terraform.apply("tfplan")

    assert plan.changes == {INSTALL: "update"}
    assert "Secret flux-system/token differs in data.token" in plan.warning_text
    assert install.secret_data("token") == {"token": "second-value"}
    with zipfile.ZipFile(terraform.directory / "tfplan") as saved:
        kept = b"".join(map(saved.read, saved.namelist())) + terraform.state_path.read_bytes()
    kept += (plan.stdout + plan.stderr + applied.stdout + applied.stderr).encode()
    for value in b"first-value", b"second-value":
        assert value not in kept
        assert base64.b64encode(value) not in kept
    install.assert_plan_is_empty()

    terraform.env["TF_VAR_key"] = "third-value"
    install.apply(EPHEMERAL, **settings, allow_prune=True)  # alone, this only changes the state
    assert install.secret_data("token") == {"token": "third-value"}


def test_objects_come_back_change_type_and_go_with_their_entries(install):
    api = install.cluster.api
    login = {"username": "me", "password": "pw"}
    secrets = {
        "login": {"data": login | {"old": "1"}, "namespace": "apps", "labels": {"a": "b"}},
        "key": {"data_wo": {"key": "value"}},
    }
    install.apply(secrets=secrets, config_maps={"vars": {"data": {"a": "1"}}}, wait_for="none")
    api.delete("Secret", "key", "flux-system")
    api.patch("ConfigMap", "vars", "flux-system", {"data": {"a": "2", "b": "3"}})

    assert sorted(install.planned_drift()) == [
        "ConfigMap flux-system/vars differs in data.a, data.b",
        "Secret flux-system/key is missing",
    ]
    install.terraform.apply("tfplan")
    assert install.secret_data("key") == {"key": "value"}
    assert install.get("ConfigMap", "vars")["data"] == {"a": "1"}

    entry = {"data": login, "namespace": "apps", "type": "kubernetes.io/basic-auth"}
    install.apply(secrets={"login": entry}, wait_for="none")

    live = install.get("Secret", "login", "apps")
    assert (live["type"], set(live["data"])) == (entry["type"], set(login))
    assert "a" not in live["metadata"]["labels"]
    assert api.names("Secret", "flux-system") == []
    assert api.get("ConfigMap", "vars", "flux-system") is None
    install.assert_plan_is_empty()


def test_object_that_someone_else_made_is_taken_over_only_when_handed_over(install):
    install.cluster.api.apply_yaml(config_map("vars") + "data: {theirs: '1'}\n")
    settings = {"config_maps": {"vars": {"namespace": "default", "data": {"ours": "2"}}}}

    error = install.plan_error(**settings)

    (command,) = (line.split()[2:] for line in error.splitlines() if "kubectl label" in line)
    install.cluster.kubectl(*command)
    install.apply(**settings, wait_for="none")
    assert install.get("ConfigMap", "vars", "default")["data"] == {"ours": "2"}


def test_entry_that_flux_still_needs_is_not_removed(deploying):
    site, publish = deploying
    settings = publish({f"{PATH}/web.yaml": config_map("web") + "data: {a: '${a}'}\n"})
    key, variables = {"data": {"age.agekey": ""}}, {"data": {"a": "1"}}
    settings |= {"secrets": {"sops-age": key}, "config_maps": {"vars": variables}}
    site.apply(**settings, wait_for="none")

    for renamed in ({"secrets": {"age": key}}, {"config_maps": {"variables": variables}}):
        error = site.refusal(**settings | renamed, wait_for="none")
        assert "An object is still in use" in error
        assert "- Kustomization flux-system/flux-system" in error

    site.cluster.kubectl(*error.split("kubectl ")[1].splitlines()[0].split())
    site.apply(**settings | renamed, wait_for="none")
    assert {"vars", "variables"} <= set(site.cluster.api.names("ConfigMap", "flux-system"))


def test_object_moves_from_an_entry_to_the_source_and_back(install):
    files = {f"{PATH}/web.yaml": config_map("web")}
    install.push("v1", files)
    install.push("v2", files | {f"{PATH}/vars.yaml": config_map("vars")})
    entry = {"vars": {"namespace": "default", "data": {"a": "1"}}}
    install.apply(sync=install.sync("v1"), config_maps=entry)
    uid = install.get("ConfigMap", "vars", "default")["metadata"]["uid"]

    install.apply(sync=install.sync("v2"))
    assert install.get("ConfigMap", "vars", "default")["metadata"]["uid"] == uid

    install.apply(sync=install.sync("v1"), config_maps=entry, allow_prune=True)
    assert install.get("ConfigMap", "vars", "default")["data"] == {"a": "1"}
    install.assert_plan_is_empty()


def test_entry_may_be_unknown_at_plan(either_install):
    entry = hcl.Expression('terraform_data.a.id == "" ? {data = {a = "1"}} : {data = {a = "2"}}')

    either_install.apply(
        'resource "terraform_data" "a" {}\n', secrets={"a": entry}, wait_for="none"
    )

    assert either_install.secret_data("a") == {"a": "2"}


def test_rendered_chart_gets_its_namespace_and_only_its_install_hooks(install):
    def hook(name, events):
        metadata = {"name": name, "namespace": "chart", "annotations": {"helm.sh/hook": events}}
        return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})

    hooks = hook("setup", "post-install,post-upgrade"), hook("uninstall", "pre-delete")

    install.apply(prerequisites=["\n---\n".join(hooks)], wait_for="none")

    assert install.cluster.api.names("ConfigMap", "chart") == ["setup"]


def test_cni_is_ready_before_the_controllers_and_is_then_left_to_others(install):
    api, kubelet = install.cluster.api, install.flux.kubelet
    kubelet.needs_network("cni", "network")
    kubelet.fail("cni:1", "image-pull")
    stream = f"{CNI}---\n{namespace('network')}---\n{POOL}\n"
    saved_on_windows = "\ufeff" + textwrap.indent(stream, "    ").replace("\n", "\r\n")
    prerequisites = [saved_on_windows, config_map("later"), POOL_CRD]
    install.configure(prerequisites=prerequisites, timeouts={"create": "6s"})

    error = install.terraform.apply(check=False).error_text

    assert "A prerequisite is not ready" in error
    assert "DaemonSet network/cni" in error
    assert "ImagePullBackOff" in error
    assert api.get("Pool", "pods")
    assert install.workloads == api.names("Deployment") == []

    kubelet.heal()
    install.apply(prerequisites=prerequisites)
    assert install.workloads == ["later"]

    api.delete("ConfigMap", "later", "default")
    api.apply_yaml(CNI.replace("cni:1", "cni:2"))
    install.configure(prerequisites=[stream, *prerequisites[1:]])
    install.terraform.apply()
    install.assert_plan_is_empty()
    assert install.workloads == []
    install.terraform.destroy()
    pod = install.get("DaemonSet", "cni", "network")["spec"]["template"]["spec"]
    assert pod["containers"][0]["image"].endswith("cni:2")


def test_bad_input_is_named_at_plan(install):
    release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}}"
    docker = {"type": "kubernetes.io/dockerconfigjson", "data_wo": {".dockerconfigjson": "pw"}}

    for settings, expected in (
        ({"prerequisites": [CNI, "a: [1"]}, "prerequisites[1]:"),
        ({"prerequisites": ["cni.yaml"]}, "not a path or a URL"),
        ({"prerequisites": [CNI, CNI]}, "appears twice"),
        ({"prerequisites": [POOL]}, "does not serve the kind Pool"),
        ({"prerequisites": [CNI.replace(", namespace: network", "")]}, "no metadata.namespace"),
        ({"prerequisites": [CNI.replace("{labels: {app: cni}}", "{}")]}, "does not match template"),
        ({"prerequisites": [release]}, "needs Flux's controllers"),
        ({"prerequisites": [namespace("flux-system")]}, "configured twice"),
        ({"secrets": {"a": docker}}, "a Docker configuration in JSON"),
        ({"secrets": {"a": {"type": "kubernetes.io/tls", "data": {"tls.crt": ""}}}}, "tls.key"),
        ({"config_maps": {"a": {"data": {"a b": ""}}}}, "Each key"),
    ):
        assert expected in install.plan_error(**settings), settings
