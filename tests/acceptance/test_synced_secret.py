"""A Git Secret that Flux syncs from the repository is Flux's."""

import base64
import json

from lab.fleet import SMALL
from lab.site import PATH


def commit_secret(site, user):
    """Commits a new read-only login, and returns it."""
    login = {"username": user, "password": site.server.add_user(user, read_only=True)}
    data = {key: base64.b64encode(value.encode()).decode() for key, value in login.items()}
    metadata = {"name": "flux-system", "namespace": "flux-system"}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}
    site.repository.commit({f"{PATH}/secret.yaml": json.dumps(secret)})
    return login


def test_secret_that_flux_applies_is_left_to_it_unless_flux_cannot_fetch_with_it(site):
    site.apply(**SMALL)
    first = commit_secret(site, "first")
    site.flux.sync()

    site.assert_plan_is_empty()
    assert site.secret_data() == first

    site.server.revoke("first")
    site.flux.reconcile("GitRepository", "flux-system")
    second = commit_secret(site, "second")
    assert "does not hold the configured credential" in " ".join(site.planned_drift())
    site.terraform.apply("tfplan")
    site.flux.sync()
    assert site.secret_data() == second

    site.terraform.destroy()
    site.assert_flux_is_gone()
    assert site.secret_data() == second
