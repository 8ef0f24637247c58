"""What needs neither a cluster nor Git: flux_manifests and provider::flux::kustomize."""

import re

import pytest

from lab import hcl
from lab.programs import run
from lab.site import COMPONENTS, KUSTOMIZATION, PATH, PLAIN_OVERRIDE, SYNC, config_map
from lab.web import Response

URL = "https://git.example.com/fleet.git"
RELEASES = ["v2.2.3", "v2.6.4", "v2.7.0", "v2.8.8", "v2.9.3"]
# Parts of a Kustomization's spec, each with the minor version of Flux that brought it.
FIELDS = {
    "decryption": (0, {"provider": "sops", "secretRef": {"name": "key"}}),
    "images": (0, [{"name": "app", "newTag": "1.0"}]),
    "deletionPolicy": (5, "Orphan"),
    "healthCheckExprs": (5, [{"apiVersion": "a.io/v1", "kind": "A", "current": "status.ok"}]),
    "dependsOn": (7, [{"name": "other", "readyExpr": "dep.status.ok"}]),
    "ignoreMissingComponents": (7, True),
    "buildMetadata": (9, ["originAnnotations"]),
    "ignore": (9, [{"paths": ["/spec/replicas"], "target": {"kind": "Deployment"}}]),
    "postBuild": (9, {"substitute": {"a": "b"}, "substituteStrategy": "Always"}),
}


def manifests(name="this", **attributes):
    return hcl.block(f'data "flux_manifests" "{name}"', **{"url": URL, "path": PATH, **attributes})


def read(terraform, name="this"):
    return terraform.resources()[f"data.flux_manifests.{name}"]


def kustomize_build(directory, files, path):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return run("kustomize", "build", directory / path).decode()


def errors_by_name(terraform):
    errors = terraform.plan(check=False).errors
    return {error.address.split(".")[-1]: f"{error.summary}\n{error.detail}" for error in errors}


def test_function_builds_the_data_sources_files_as_the_program_does(terraform_or_tofu, tmp_path):
    terraform = terraform_or_tofu
    override = PLAIN_OVERRIDE + (
        "- extra.yaml\nimages:\n- {name: ghcr.io/fluxcd/helm-controller, newTag: patched}\n"
    )
    terraform.write(
        manifests(
            kustomization_override=override,
            additional_files={"extra.yaml": config_map("extra")},
            kustomization_spec={
                "images": [{"name": "ghcr.io/fluxcd/source-controller", "newName": "a.io/source"}]
            },
            shards=["west"],
        )
        + f"""output "built" {{
          value = provider::flux::kustomize(data.flux_manifests.this.files, "{PATH}/flux-system")
        }}
        """
    )

    assert terraform.apply().warnings == []

    rendered = read(terraform)
    assert rendered["files"][KUSTOMIZATION] == override
    assert terraform.outputs()["built"] == kustomize_build(
        tmp_path, rendered["files"], f"{PATH}/flux-system"
    )
    assert [re.sub(r":v[\d.]+$", "", image) for image in rendered["images"]] == [
        "a.io/source",
        "ghcr.io/fluxcd/helm-controller:patched",
        "ghcr.io/fluxcd/kustomize-controller",
        "ghcr.io/fluxcd/notification-controller",
    ]


def test_function_says_why_it_refuses(terraform_or_tofu):
    def kustomization(text, **more):
        return {"kustomization.yaml": text, **more}

    aliases = "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
    listed = "resources: [a.yaml]"
    cases = {
        "remote resources are not allowed": kustomization("resources: [https://127.0.0.1/a.yaml]"),
        "../a.yaml is outside the repository": kustomization("resources: [../a.yaml]"),
        "helmCharts": kustomization("helmCharts: [{name: a}]"),
        "makes a cycle": kustomization("resources: [.]"),
        "aliases": kustomization(listed, **{"a.yaml": "a0: &a0 x\n" + aliases}),
        "256": kustomization(listed, **{"a.yaml": "a: " + "[" * 300 + "]" * 300}),
        "has no kustomization.yaml": {"a.yaml": config_map("a")},
        'the file "a" is null': {"a": None},
        'the file "a" is given twice': {"a": "", "./a": ""},
    }
    terraform_or_tofu.write(
        "".join(
            hcl.block(
                f'output "case{index}"',
                value=hcl.Expression(f'provider::flux::kustomize({hcl.value(files)}, ".")'),
            )
            for index, files in enumerate(cases.values())
        )
    )

    error = terraform_or_tofu.plan(check=False).error_text

    assert [words for words in cases if words not in error] == [], error


def test_data_source_gives_the_files_that_the_resource_commits(site):
    settings = {
        "controllers": {"all": {"concurrent": 8}},
        "multitenant": True,
        "kustomization_spec": {"timeout": "2m"},
        "additional_files": {"notes/README.md": "Ours\n"},
    }

    site.apply(manifests(url=site.git["url"], **settings), **settings)

    assert read(site.terraform)["files"] == site.repository.files()


def test_data_source_warns_of_an_override_that_needs_the_rest_of_the_repository(terraform):
    terraform.write(manifests(kustomization_override=PLAIN_OVERRIDE + "- ../../../shared\n"))

    assert "The override was not built" in terraform.apply().warning_text
    assert len(read(terraform)["images"]) == 4


def test_every_release_takes_its_own_fields_and_all_the_settings(terraform, mirror):
    def fields_of(version):
        minor = int(version.split(".")[1])
        return {name: value for name, (since, value) in FIELDS.items() if since <= minor}

    terraform.write(
        "".join(
            manifests(
                f"release{index}",
                version=version,
                manifests_path=mirror.url,
                kustomization_spec=fields_of(version),
                controllers={"all": {"feature_gates": {"CacheSecretsAndConfigMaps": True}}},
                multitenant=True,
                shards=["west"],
            )
            for index, version in enumerate(RELEASES)
        )
    )

    assert terraform.apply().warnings == []

    for index, version in enumerate(RELEASES):
        files = read(terraform, f"release{index}")["files"]
        assert f"# Flux Version: {version}\n" in files[COMPONENTS]
        assert files[COMPONENTS].count("--feature-gates=CacheSecretsAndConfigMaps=true") == 7
        assert files[COMPONENTS].count("--default-service-account=default") == 4
        assert "--storage-adv-addr=source-controller-west." in files[COMPONENTS]
        assert all(f"\n  {name}:" in files[SYNC] for name in fields_of(version))


def test_field_or_gate_that_a_release_lacks_names_the_one_that_has_it(terraform, mirror):
    old = {"version": "v2.2.3", "manifests_path": mirror.url}
    everything = {name: value for name, (_, value) in FIELDS.items()}
    gate = {"kustomize-controller": {"feature_gates": {"MigrateAPIVersion": True}}}
    terraform.write(
        manifests("fields", **old, kustomization_spec=everything)
        + manifests("gate", **old, controllers=gate)
        + manifests("source", **old, git_repository_spec={"sparseCheckout": [PATH]})
    )

    errors = errors_by_name(terraform)

    assert dict(re.findall(r"spec\.(\w+)\S* needs Flux v2\.(\d)", errors["fields"])) == {
        name: str(since) for name, (since, _) in FIELDS.items() if since > 2
    }
    assert "needs Flux v2.8.6 or later, and this is v2.2.3" in errors["gate"]
    assert "spec.sparseCheckout needs Flux v2.6.0" in errors["source"]


def test_unknown_gate_in_a_release_newer_than_the_provider_is_only_a_warning(terraform, mirror):
    archive = mirror.archive("v2.9.3").read_bytes()
    mirror.overrides["/download/v2.99.0/manifests.tar.gz"] = Response(body=archive)
    gate = {"helm-controller": {"feature_gates": {"Future": True}}}
    terraform.write(manifests(version="v2.99.0", manifests_path=mirror.url, controllers=gate))

    assert "A feature gate could not be checked" in terraform.plan().warning_text


def test_mistakes_are_named_with_their_remedy(terraform):
    def helm(**settings):
        return {"controllers": {"helm-controller": settings}}

    cases = {
        'Did you mean "OOMWatch"': helm(feature_gates={"OomWatch": True}),
        "The gate belongs to kustomize-controller": helm(feature_gates={"GroupChangeLog": True}),
        "not being installed": {"controllers": {"helm": {"concurrent": 2}}},
        'Did you mean "sparseCheckout"': {"git_repository_spec": {"sparsecheckout": []}},
        "does not cover": {"git_repository_spec": {"sparseCheckout": ["apps"]}},
        "spec.prune is required": {"kustomization_spec": {"prune": None}},
        "Put the value in quotes": {
            "kustomization_spec": {"postBuild": {"substitute": {"port": 80}}}
        },
        "gone.yaml does not exist": {"kustomization_override": PLAIN_OVERRIDE + "- gone.yaml\n"},
        '"a" is both a file and a directory': {"additional_files": {"a": "", "a/b": ""}},
    }
    terraform.write(
        "".join(manifests(f"case{index}", **case) for index, case in enumerate(cases.values()))
    )

    errors = errors_by_name(terraform)

    for index, words in enumerate(cases):
        assert words in errors.get(f"case{index}", "")


@pytest.mark.parametrize("name", ["../up.yaml", "gotk-sync.yaml", ".git/config"])
def test_additional_file_cannot_take_a_name_that_is_not_the_users(terraform, name):
    terraform.write(manifests(additional_files={name: "text"}))

    assert name in terraform.validate(check=False).error_text
