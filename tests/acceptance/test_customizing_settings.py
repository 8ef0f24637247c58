"""Settings in place of patches, on a running cluster."""

import re

import pytest

from lab.programs import ROOT
from lab.site import COMPONENTS, PATH, PLAIN_OVERRIDE, config_map

SHARD_KEY = "sharding.fluxcd.io/key"
TWO_CONTROLLERS = ["source-controller", "kustomize-controller"]


def pod(site, controller):
    return site.get("Deployment", controller)["spec"]["template"]["spec"]


def container(site, controller):
    return pod(site, controller)["containers"][0]


def assert_flux_agrees(site):
    """Flux applies the commit without restarting anything, and leaves nothing to plan."""

    def generations():
        names = site.cluster.api.names("Deployment", "flux-system")
        return {name: site.get("Deployment", name)["metadata"]["generation"] for name in names}

    before = generations()
    site.flux.sync()
    site.assert_synced()
    assert generations() == before
    site.assert_plan_is_empty()


def tenant_kustomization(name, source, labels="{}"):
    return f"""\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system, labels: {labels}}}
spec:
  interval: 1h
  path: ./apps
  prune: true
  sourceRef: {{kind: GitRepository, name: {source}}}
"""


def test_controllers_are_tuned_and_the_override_has_the_last_word(site):
    controllers = {
        "all": {
            "limits": {"memory": "2048Mi"},
            "node_selector": {"pool": "system"},
            "env": {"TZ": "UTC", "EMPTY": "", "LOOKS_TRUE": "yes"},
        },
        "kustomize-controller": {
            "concurrent": 9,
            "feature_gates": {"GroupChangeLog": True, "DisableStatusPollerCache": False},
            "args": ["--requeue-dependency=5s"],
            "requests": {"cpu": 0.5},
            "limits": {"memory": "3Gi"},
            "service_account_annotations": {"example.com/role": "007"},
        },
    }
    override = PLAIN_OVERRIDE + (
        "patches:\n"
        "- target: {kind: Deployment, name: helm-controller}\n"
        "  patch: '- {op: replace, path: /spec/template/spec/nodeSelector/pool, value: helm}'\n"
    )

    assert site.apply(controllers=controllers, kustomization_override=override).warnings == []

    tuned = container(site, "kustomize-controller")
    assert tuned["args"][-3:] == [
        "--concurrent=9",
        "--feature-gates=DisableStatusPollerCache=false,GroupChangeLog=true",
        "--requeue-dependency=5s",
    ]
    assert tuned["resources"] == {
        "limits": {"cpu": "1", "memory": "3Gi"},
        "requests": {"cpu": "500m", "memory": "64Mi"},
    }
    assert {"name": "LOOKS_TRUE", "value": "yes"} in tuned["env"]
    account = site.get("ServiceAccount", "kustomize-controller")
    assert account["metadata"]["annotations"] == {"example.com/role": "007"}
    assert container(site, "source-controller")["resources"]["limits"]["memory"] == "2Gi"
    assert pod(site, "source-controller")["nodeSelector"]["pool"] == "system"
    assert pod(site, "helm-controller")["nodeSelector"]["pool"] == "helm"
    assert_flux_agrees(site)

    # The release sets this variable with valueFrom, which cannot stand beside a value.
    site.apply(controllers={"all": {"env": {"GOMEMLIMIT": "900MiB"}}})

    plain = container(site, "kustomize-controller")
    assert {"name": "GOMEMLIMIT", "value": "900MiB"} in plain["env"]
    assert "TZ" not in [variable["name"] for variable in plain["env"]]
    assert "--concurrent=9" not in plain["args"]
    assert "pool" not in pod(site, "helm-controller")["nodeSelector"]
    assert_flux_agrees(site)


def test_tuning_done_in_git_is_reported_before_it_is_overwritten(site):
    site.apply(components=TWO_CONTROLLERS)
    rendered = site.repository.read(COMPONENTS)
    site.repository.commit({COMPONENTS: rendered.replace("memory: 1Gi", "memory: 3Gi", 1)})

    warning = site.terraform.plan().warning_text

    assert "An edit in Git will be overwritten" in warning
    assert f"{COMPONENTS} has an edit that adds `memory: 3Gi`; removes `memory: 1Gi`" in warning


def test_multitenant_root_keeps_its_rights_and_a_tenant_has_none(site):
    site.repository.commit(
        {
            f"{PATH}/tenant.yaml": tenant_kustomization("tenant", "flux-system"),
            "apps/app.yaml": config_map("app"),
        }
    )

    site.apply(multitenant=True, components_extra=["source-watcher"])

    assert site.get("Kustomization", "flux-system")["spec"]["serviceAccountName"] == (
        "kustomize-controller"
    )
    for controller in "helm-controller", "notification-controller", "source-watcher":
        assert "--no-cross-namespace-refs=true" in container(site, controller)["args"]
    tenant = site.flux.wait_for("Kustomization", "tenant", ready=False)
    assert "system:serviceaccount:flux-system:default" in str(tenant["status"]["conditions"])
    assert site.cluster.api.get("ConfigMap", "app", "default") is None
    assert_flux_agrees(site)


def test_a_shard_serves_its_objects_and_goes_with_its_name(site):
    label = f"{{{SHARD_KEY}: west}}"
    source = f"""\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: west, namespace: flux-system, labels: {label}}}
spec:
  interval: 1h
  url: {site.git["url"]}
  ref: {{branch: main}}
  secretRef: {{name: flux-system}}
"""
    west = source + "---\n" + tenant_kustomization("west", "west", label)
    site.repository.commit({f"{PATH}/west.yaml": west, "apps/app.yaml": config_map("app")})

    site.apply(
        components=TWO_CONTROLLERS,
        shards=["west"],
        controllers={"kustomize-controller-west": {"concurrent": 2}},
        wait_for="tree",
    )

    assert site.get("ConfigMap", "app", "default")
    assert container(site, "kustomize-controller-west")["args"][-2:] == [
        f"--watch-label-selector={SHARD_KEY}=west",
        "--concurrent=2",
    ]
    main = container(site, "kustomize-controller")
    assert main["args"][-1] == f"--watch-label-selector=!{SHARD_KEY}"
    assert_flux_agrees(site)

    site.apply(components=TWO_CONTROLLERS)

    assert set(site.cluster.api.names("Deployment", "flux-system")) == set(TWO_CONTROLLERS)
    assert site.cluster.api.get("Service", "source-controller-west", "flux-system") is None
    assert site.get("ConfigMap", "app", "default")
    assert_flux_agrees(site)


def test_roots_own_patches_and_metadata_are_applied_as_flux_applies_them(site):
    component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
    patch = "- {op: add, path: /spec/template/spec/containers/0/args/-, value: --concurrent=3}"
    site.repository.commit(
        {"parts/kustomization.yaml": component + "commonAnnotations: {part: one}\n"}
    )

    site.apply(
        components=TWO_CONTROLLERS,
        git_repository_spec={"timeout": "90s", "sparseCheckout": [PATH, "parts"]},
        kustomization_spec={
            "commonMetadata": {"labels": {"team": "platform"}},
            "patches": [{"target": {"kind": "Deployment"}, "patch": patch}],
            "images": [
                {"name": "ghcr.io/fluxcd/source-controller", "newName": "mirror/source-controller"}
            ],
            "components": ["../../parts", "../../absent"],
            "ignoreMissingComponents": True,
        },
    )

    deployment = site.get("Deployment", "source-controller")
    assert deployment["metadata"]["generation"] == 1
    assert deployment["metadata"]["labels"]["team"] == "platform"
    assert deployment["spec"]["template"]["metadata"]["annotations"]["part"] == "one"
    assert container(site, "source-controller")["args"][-1] == "--concurrent=3"
    assert container(site, "source-controller")["image"].startswith("mirror/source-controller:v")
    assert site.get("GitRepository")["spec"]["timeout"] == "90s"
    assert_flux_agrees(site)

    # A colleague's mistake elsewhere in the path must not take those changes off the controllers.
    objects = site.state["objects"]
    site.repository.commit({f"{PATH}/broken.yaml": "kind: [\n"})
    site.terraform.apply()

    assert site.state["objects"] == objects


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"kustomization_spec": {"postbuild": {}}}, 'no field "postbuild".*"postBuild"'),
        ({"controllers": {"all": {"limits": {"memory": "2GB"}}}}, '"2GB".*not a quantity'),
        ({"controllers": {"all": {"requests": {"memory": "2Gi"}}}}, "2Gi.*above its limit of 1Gi"),
        ({"git_repository_spec": {"ignore": "/*\n!/apps\n"}}, "leaves nothing of clusters/lab"),
        ({"kustomization_spec": {"namePrefix": "my-"}}, "Flux would be incomplete"),
        ({"git_repository_spec": {"sparseCheckout": [PATH, "apps"]}}, '"apps".*does not hold'),
    ],
    ids=["typo", "quantity", "request", "ignore", "prefix", "sparse"],
)
def test_setting_that_cannot_work_changes_nothing(site, attributes, words):
    assert re.search(f"(?s){words}", site.refusal(**attributes))


def test_upgrade_to_strict_substitution_names_the_variables_with_no_value(site, mirror):
    def using(name, text):
        return config_map(name) + f'data: {{key: "{text}"}}\n'

    site.repository.commit(
        {
            f"{PATH}/given.yaml": using("given", "${region} ${zone} ${tier:=gold} $${escaped}"),
            f"{PATH}/unset.yaml": using("unset", "a${forgotten}"),
        }
    )
    site.cluster.kubectl("create", "namespace", "flux-system")
    site.cluster.kubectl("create", "configmap", "-nflux-system", "vars", "--from-literal=zone=b")
    post_build = {
        "substitute": {"region": "eu"},
        "substituteFrom": [{"kind": "ConfigMap", "name": "vars"}],
    }
    settings = {"manifests_path": mirror.url, "kustomization_spec": {"postBuild": post_build}}
    assert site.apply(**settings).warnings == []

    site.configure(**settings, version="v2.9.3")
    warning = site.terraform.plan().warning_text

    assert re.findall(r"- (\$.*)", warning) == ["${forgotten} in ConfigMap default/unset"]

    lenient = {"kustomize-controller": {"feature_gates": {"StrictPostBuildSubstitutions": False}}}
    site.configure(**settings, version="v2.9.3", controllers=lenient)
    assert "forgotten" not in site.terraform.plan().warning_text


def test_every_example_in_the_guide_applies(site):
    guide = (ROOT / "docs/guides/customizing.md").read_text()
    examples = re.findall(r"(?s)```terraform\n(.*?)```", guide)
    (patch,) = re.findall(r"(?s)```yaml\n(.*?)```", guide)
    site.terraform.write(patch, "scratch-volume.yaml")
    site.configure()
    provider = (site.terraform.directory / "main.tf").read_text().split("resource ")[0]
    site.cluster.kubectl("create", "namespace", "flux-system")
    site.cluster.kubectl("create", "secret", "generic", "-nflux-system", "sops-age")
    site.repository.commit({"apps/README.md": "For the sparse checkout.\n"})
    assert len(examples) >= 3

    for example in examples:
        site.terraform.write(provider + example)
        assert site.terraform.apply().warnings == []
        site.assert_synced()

    volumes = pod(site, "kustomize-controller")["volumes"]
    assert volumes == [{"name": "temp", "emptyDir": {"medium": "Memory"}}]
