"""Fixtures for the lab's usual parts. For others, or for more of one, ask `lab`."""

import pytest

from lab import Lab
from lab.gpg import Gpg
from lab.jgit import JGit
from lab.programs import folder_named_by


def pytest_report_header():
    return f"Flux's controllers: {folder_named_by('FLUX_CONTROLLERS') or 'the stand-in'}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("stand_in_only") and folder_named_by("FLUX_CONTROLLERS"):
        pytest.skip("needs the stand-in for Flux's controllers")
    if item.get_closest_marker("real_controllers_only") and not folder_named_by("FLUX_CONTROLLERS"):
        pytest.skip("FLUX_CONTROLLERS is not set")


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path / "lab") as started:
        yield started


@pytest.fixture(scope="session")
def session_lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("session")) as started:
        yield started


@pytest.fixture(scope="session")
def _shared_cluster(session_lab):
    return session_lab.cluster()


@pytest.fixture(scope="session")
def _second_shared_cluster(session_lab):
    return session_lab.cluster()


@pytest.fixture
def cluster(_shared_cluster):
    """An empty cluster, reused between tests. `lab.cluster()` starts a new one, in seconds."""
    _shared_cluster.reset()
    return _shared_cluster


@pytest.fixture
def second_cluster(_second_shared_cluster):
    _second_shared_cluster.reset()
    return _second_shared_cluster


@pytest.fixture
def flux(lab, cluster):
    """Runs `cluster`'s Deployments: Flux's controllers act once something installs them."""
    return lab.flux(cluster)


@pytest.fixture
def repository(lab):
    return lab.repository()


@pytest.fixture
def git_http(lab):
    return lab.git_http()


@pytest.fixture
def git_https(lab):
    return lab.git_https()


@pytest.fixture
def git_ssh(lab):
    return lab.git_ssh()


@pytest.fixture
def registry(lab):
    """Open to all, over HTTP. `lab.registry()` has options for TLS and a password."""
    return lab.registry()


@pytest.fixture(scope="session")
def gitea(session_lab):
    """Shared between tests, so each should name its own repository or artifact."""
    return session_lab.gitea()


@pytest.fixture(scope="session")
def jgit(session_lab, tmp_path_factory):
    """Shared between tests. It can serve the repositories of any test's lab."""
    return session_lab.own(JGit(session_lab.folder("jgit"), tmp_path_factory.getbasetemp()))


@pytest.fixture(scope="session")
def gpg(session_lab):
    return session_lab.own(Gpg())


@pytest.fixture(scope="session")
def test_data():
    return folder_named_by("FLUX_TEST_DATA") or pytest.skip("FLUX_TEST_DATA is not set")


@pytest.fixture
def mirror(lab, test_data):
    return lab.mirror(test_data / "flux-releases")


@pytest.fixture
def terraform(lab):
    return lab.workspace("terraform")


@pytest.fixture(params=["terraform", "tofu"])
def terraform_or_tofu(lab, request):
    """Runs the test once with each program."""
    return lab.workspace(request.param)
