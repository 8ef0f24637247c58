"""Mistakes that a plan names, and the healthy configurations that it leaves in peace."""

import json

from lab.site import FLUX_DIRECTORY, PATH, PLAIN_OVERRIDE, config_map

TWO_CONTROLLERS = ["source-controller", "kustomize-controller"]


def flux_object(group, kind, name, **spec):
    return json.dumps(
        {
            "apiVersion": f"{group}.toolkit.fluxcd.io/{'v2' if group == 'helm' else 'v1'}",
            "kind": kind,
            "metadata": {"name": name, "namespace": "flux-system"},
            "spec": {"interval": "1h", **spec},
        }
    )


def child(name, source, **spec):
    source_ref = {"kind": "GitRepository", "name": source}
    return flux_object(
        "kustomize", "Kustomization", name, path=name, prune=True, sourceRef=source_ref, **spec
    )


def using(name, variable):
    return config_map(name) + f'data: {{key: "a${{{variable}}}"}}\n'


def planned_warnings(site, **attributes):
    site.configure(**attributes)
    return {warning.summary: warning.detail for warning in site.terraform.plan().warnings}


def test_first_plan_names_the_mistakes_that_flux_would_find_late_or_never(site):
    site.repository.commit(
        {
            f"{PATH}/apps.yaml": child(
                "apps", "flux-system", postBuild={"substitute": {"cluster-name": "lab"}}
            ),
            "apps/web.yaml": flux_object("helm", "HelmRelease", "web"),
        }
    )

    warnings = planned_warnings(
        site,
        components=TWO_CONTROLLERS,
        controllers={"kustomize-controller": {"concurent": 8}, "all": {"concurrent": 2}},
        kustomization_override=PLAIN_OVERRIDE + "- listed.yaml\n",
        additional_files={
            "listed.yaml": config_map("listed"),
            "forgotten.yaml": config_map("forgotten"),
            "README.md": "For people.\n",
        },
    )

    assert '"cluster-name", of Kustomization flux-system/apps' in warnings.pop(
        "A variable's name is not valid"
    )
    assert f":\n  - {FLUX_DIRECTORY}/forgotten.yaml\n\n" in warnings.pop(
        "Nothing lists an additional file"
    )
    assert 'Add "helm-controller" to components' in warnings.pop(
        "The repository uses a controller that is not installed"
    )
    empty = warnings.pop("An entry of controllers is empty")
    assert 'controllers["kustomize-controller"]' in empty
    assert "args, concurrent, env" in empty
    assert warnings == {}

    site.configure(kustomization_spec={"postBuild": {"substitute": {"cluster-name": "lab"}}})
    assert 'defines the variable "cluster-name"' in site.terraform.plan(check=False).error_text


def test_plan_says_that_it_will_make_a_mistyped_branch_or_path(site):
    site.repository.commit({"clusters/production/app.yaml": config_map("app")})
    assert planned_warnings(site, path="clusters/staging") == {}

    site.git["branch"] = "mian"
    warnings = planned_warnings(site, path="./clusters/prodcution/")

    assert warnings["The branch will be created"].endswith('Did you mean "main"?')
    assert warnings["The path will be created"].endswith('Did you mean "clusters/production"?')


def test_settled_flux_plans_quietly_until_an_upgrade_makes_its_children_strict(lab, site, mirror):
    other = lab.repository("other")
    other.commit({"far/app.yaml": using("far", "tier")})
    post_build = {"substitute": {"region": "eu"}}
    site.repository.commit(
        {
            f"{PATH}/near.yaml": child("near", "flux-system", postBuild=post_build),
            "near/app.yaml": using("near", "zone"),
            f"{PATH}/far.yaml": child("far", "other", postBuild=post_build),
            f"{PATH}/other.yaml": flux_object(
                "source",
                "GitRepository",
                "other",
                url=site.server.url_of(other),
                ref={"branch": "main"},
                secretRef={"name": "flux-system"},
            ),
        }
    )
    settings = {
        "components": TWO_CONTROLLERS,
        "manifests_path": mirror.url,
        "controllers": {"all": {}},
        "additional_files": {"unlisted.yaml": config_map("unlisted")},
    }
    site.apply(**settings)
    assert site.assert_plan_is_empty().warnings == []

    ((summary, detail),) = planned_warnings(site, version="v2.9.3", **settings).items()

    assert summary == "Variables with no value will stop the sync"
    assert "Kustomization flux-system/near:\n  - ${zone} in ConfigMap default/near" in detail
    assert "Kustomization flux-system/far:\n  - ${tier} in ConfigMap default/far" in detail


def test_roots_image_tag_displaces_the_paths_digest_as_the_controller_does(site, mirror):
    name = "ghcr.io/fluxcd/helm-controller"
    pinned = {"name": name, "newName": "mirror.test/helm", "digest": "sha256:" + "0" * 64}
    kustomization = {"resources": ["flux-system"], "images": [pinned]}
    site.repository.commit({f"{PATH}/kustomization.yaml": json.dumps(kustomization)})

    site.apply(
        version="v2.9.3",
        manifests_path=mirror.url,
        kustomization_spec={"images": [{"name": name, "newTag": "patched"}]},
    )
    site.flux.sync()

    deployment = site.get("Deployment", "helm-controller")
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    assert container["image"] == "mirror.test/helm:patched"
    assert deployment["metadata"]["generation"] == 1
    site.assert_plan_is_empty()
