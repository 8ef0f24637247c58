import pytest

from lab.install_site import InstallSite
from lab.site import Site


@pytest.fixture
def site(cluster, flux, repository, git_http, terraform):
    return Site(cluster, flux, repository, git_http, terraform)


@pytest.fixture
def either_site(cluster, flux, repository, git_http, terraform_or_tofu):
    """Runs the test once with Terraform and once with OpenTofu."""
    return Site(cluster, flux, repository, git_http, terraform_or_tofu)


@pytest.fixture
def install(cluster, flux, repository, git_http, terraform, registry):
    return InstallSite(cluster, flux, repository, git_http, terraform, registry)


@pytest.fixture
def either_install(cluster, flux, repository, git_http, terraform_or_tofu, registry):
    """Runs the test once with Terraform and once with OpenTofu."""
    return InstallSite(cluster, flux, repository, git_http, terraform_or_tofu, registry)
