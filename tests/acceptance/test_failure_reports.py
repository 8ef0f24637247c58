"""An apply that fails half-way says truly what it has changed, and how to go on."""

import re

import pytest

from lab.layouts import LEAN, namespace, secret
from lab.site import COMPONENTS


def test_create_that_fails_in_its_wait_says_what_remains_and_how_to_finish_or_remove_it(site):
    def give_flux_the_password(password):
        login = {"username": site.server.username, "password": password}
        site.cluster.api.apply_yaml(secret("flux-system", stringData=login))

    site.cluster.api.apply_yaml(namespace("flux-system"))
    give_flux_the_password("mistyped")  # a refused login ends the wait at once
    site.configure(**LEAN, disable_secret_creation=True)

    error = site.terraform.apply(check=False).error_text

    assert site.terraform.resources() == {}
    assert COMPONENTS in site.repository.paths()
    assert site.get("Deployment", "kustomize-controller")
    for words in "remain|stay|left", "again", "destroy|uninstall":
        assert re.search(words, error), error

    give_flux_the_password(site.server.password)
    site.terraform.apply()
    site.assert_synced()


@pytest.mark.stand_in_only
def test_push_that_is_refused_after_a_migration_does_not_claim_that_nothing_changed(site, mirror):
    settings = LEAN | {"manifests_path": mirror.url}
    site.apply(**settings, version="v2.6.4")
    site.cluster.api.apply(
        {
            "apiVersion": "source.toolkit.fluxcd.io/v1beta2",
            "kind": "OCIRepository",
            "metadata": {"name": "apps", "namespace": "default"},
            "spec": {"interval": "1h", "url": "oci://127.0.0.1:1/apps", "suspend": True},
        }
    )
    tip = site.repository.tip()
    site.repository.set_hook("pre-receive", "echo 'the branch is frozen' >&2; exit 1")
    site.configure(**settings, version="v2.8.8")

    error = site.terraform.apply(check=False).error_text

    assert "frozen" in error
    assert site.repository.tip() == tip
    entries = site.get("OCIRepository", "apps", "default")["metadata"]["managedFields"]
    assert {entry["apiVersion"] for entry in entries} == {"source.toolkit.fluxcd.io/v1"}
    assert "Nothing was changed" not in error
    assert "migrat" in error.lower()
