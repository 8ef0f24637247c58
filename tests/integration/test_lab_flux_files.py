"""The stand-in selects and reads files as Flux does. Run this under FLUX_CONTROLLERS too."""

import json
from functools import partial

import pytest

from lab import condition
from lab.bare_flux import (
    NAMESPACE,
    add_source,
    config_map,
    install_controllers,
    kustomization,
    login,
    manifest,
    publish_files,
)
from lab.repository import Symlink


@pytest.fixture
def publish(cluster, flux, repository, git_http):
    install_controllers(cluster, tag="v1.9.4")
    return partial(publish_files, cluster, flux, repository, git_http)


@pytest.fixture
def built(cluster, flux):
    def names_or_error(path, **spec):
        cluster.api.apply(kustomization("app", path=path, **spec))
        result = flux.reconcile("Kustomization", "app")
        if (ready := condition(result, "Ready"))["status"] == "False":
            return f"{ready['reason']}: {ready['message']}"
        return sorted(
            entry["id"].split("_")[1] for entry in result["status"]["inventory"]["entries"]
        )

    return names_or_error


def test_the_last_rule_that_matches_a_file_decides(publish, built):
    paths = "top", "clusters/demo/a", "clusters/demo/deep/b", "clusters/other/c", ".github/ci"
    publish({f"{path}.yaml": config_map(path.rpartition("/")[2]) for path in paths})
    assert built(".") == ["a", "b", "c", "top"]
    for rules, kept in {
        "/*\n!/clusters/demo": ["a", "b"],
        "clusters/\n!b.yaml": ["b", "ci", "top"],  # any rule turns the defaults off
        "# top.yaml\n**/deep\n/c.yaml\nci.*": ["a", "c", "top"],
        "clusters/*/[^a].yaml\ntop.yaml/\n.github/**": ["a", "b", "top"],
    }.items():
        publish({}, ignore=rules)
        assert built(".") == kept, rules
    publish({"clusters/demo/.sourceignore": "*.yaml"}, ignore="!a.yaml")
    assert built(".") == ["a", "c", "ci", "top"]


def test_a_rule_in_any_folder_that_is_checked_out_turns_the_defaults_off(publish, built):
    publish({"app/cloudbuild.yaml": config_map("ci"), "far/off/.sourceignore": "# no rule\n\n"})
    assert built("app") == []
    publish({"far/off/.sourceignore": " # a pattern, since it is indented\n"})
    assert built("app") == ["ci"]
    publish({".sourceignore": "a.yaml", "app/a.yaml": config_map("a")}, sparseCheckout=["app"])
    assert built("app") == ["a"]


def test_a_folder_stays_unless_a_rule_excludes_the_folder_itself(publish, built):
    files = {f"{name}/a.yaml": config_map(name) for name in ("emptied", "excluded", "whole")}
    files["linked/a.yaml"] = Symlink("../whole/a.yaml")
    publish(files, ignore="emptied/a.yaml\nexcluded")
    assert built("emptied") == built("linked") == []
    assert "path not found" in built("excluded")
    publish({}, sparseCheckout=["whole"])
    assert built("whole") == ["whole"]
    assert "path not found" in built("emptied")


def test_an_included_repository_is_part_of_the_artifact(
    lab, cluster, flux, git_http, publish, built
):
    other = lab.repository("other")
    other.commit({"apps/a.yaml": config_map("a"), "b.yaml": config_map("b")})
    add_source(cluster, "other", git_http.url_of(other), login(git_http))
    flux.wait_for("GitRepository", "other")
    whole = {"repository": {"name": "other"}}
    publish(
        {"app/own.yaml": config_map("own")},
        include=[whole, whole | {"fromPath": "apps", "toPath": "app/more"}],
    )
    assert built("other") == ["a", "b"]
    assert built("app") == ["a", "own"]
    publish({})
    assert built("app") == ["own"]


def test_only_the_kustomization_file_at_the_path_is_read_leniently(cluster, publish, built):
    pod = {"spec": {"containers": [{"name": "web", "image": "web"}]}}
    loose = "Resources: [a.yaml]\nunknown: 1\nimages: [{name: web, newTag: 1.20, unknown: 1}]\n"
    publish(
        {
            "loose/kustomization.yaml": loose + "nameSuffix: 2\n",
            "loose/a.yaml": json.dumps(manifest("v1", "PodTemplate", "a", template=pod)),
            "above/kustomization.yaml": "resources: [../loose]",
            "empty/kustomization.yaml": "",
            "empty/unlisted.yaml": config_map("unlisted"),
            "wrong/kustomization.yaml": "resources: a.yaml",
        }
    )

    def image(name):
        template = cluster.api.get("PodTemplate", name, NAMESPACE)["template"]
        return template["spec"]["containers"][0]["image"]

    assert built("loose") == ["a2"]
    assert image("a2") == "web:1.2"
    # The spec's settings replace or join the file's own. They are not a layer above it.
    assert built("loose", nameSuffix="3", images=[{"name": "web", "newName": "app"}]) == ["a3"]
    assert image("a3") == "app:1.2"
    digest = "sha256:" + "0" * 64
    assert built("loose", images=[{"name": "web", "digest": digest}]) == ["a2"]
    assert image("a2") == f"web@{digest}"
    assert built("empty") == []
    assert "BuildFailed: kustomize build failed" in built("above")
    assert "BuildFailed: error unmarshaling" in built("wrong")
