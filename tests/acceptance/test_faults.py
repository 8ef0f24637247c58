"""Whole lives behind proxies that break requests. FLUX_FAULT_SEEDS=1-200 selects more seeds.

Even seeds reach Git over SSH, and odd ones over HTTP.
"""

import itertools
import os
import random
import re
import time

import pytest

from lab.faults import NETWORK_FAULTS, Fault
from lab.site import COMPONENTS, PATH, config_map, ssh_access
from lab.waiting import wait_until

FIRST_SEED, LAST_SEED = map(int, os.environ.get("FLUX_FAULT_SEEDS", "1-3").split("-"))
THEIRS = {f"{PATH}/app.yaml": config_map("app"), "README.md": "Fleet\n"}
TIMEOUT = 60
# For the provider to explain a timeout, on a busy machine.
GRACE = 10
# For that, and for Terraform to start and to plan.
ALLOWANCE = 60

LOST_CONNECTION = r"(?i)reset by peer|empty reply|unexpected eof|broken pipe|connection died"
BROKEN_SSH = r"SSH connection (failed|has closed)|Not allowed at this time"
CAUSES = {
    Fault.RESET: LOST_CONNECTION,
    Fault.STALL: LOST_CONNECTION,
    Fault.LOST_REPLY: LOST_CONNECTION,
    Fault.RESTART: LOST_CONNECTION,
    Fault.TRUNCATE: LOST_CONNECTION + "|bytes (missing|remaining)",
    Fault.THROTTLE: r"\b429\b",
    Fault.SERVER_ERROR: r"\b50[0234]\b",
}


class FaultySite:
    """Puts a proxy before each of the site's servers, in a repository that others use too."""

    def __init__(self, lab, site, *, ssh=False):
        self.site = site
        self.api = lab.faulty_api(site.cluster)
        self.ssh = ssh
        site.kubernetes = {"config_path": self.api.kubeconfig}
        if ssh:
            server = lab.git_ssh()
            self.git = lab.faulty_ssh(server)
            # Only the provider uses the proxy, so Flux's own fetches are never broken.
            site.git = ssh_access(server, site.repository) | {"proxy_url": self.git.proxy_url}
        else:
            self.git = lab.faulty_git(site.server)
            site.git["url"] = site.git["url"].replace(site.server.url, self.git.url)
        site.repository.commit(THEIRS)

    def configure(self, timeout=TIMEOUT, **attributes):
        self.site.configure(
            components=["source-controller", "kustomize-controller"],
            timeouts=dict.fromkeys(("create", "read", "update", "delete"), f"{timeout}s"),
            **attributes,
        )

    @property
    def injected(self):
        return [fault for fault, _ in self.api.injected + self.git.injected]

    def heal(self):
        self.api.heal()
        self.git.heal()

    def assert_nothing_is_lost(self, our_commits):
        repository = self.site.repository
        assert len(repository.log()) == 1 + our_commits
        assert THEIRS.items() <= repository.files().items()
        assert self.site.get("ConfigMap", "app", "default")
        assert self.site.flux.pruned == []

    def assert_converged(self, our_commits):
        self.site.assert_synced()
        assert self.site.state["repository_files"][COMPONENTS] == self.site.repository.read(
            COMPONENTS
        )
        self.assert_nothing_is_lost(our_commits)


@pytest.fixture
def faulty(lab, site):
    return FaultySite(lab, site)


def from_request(number):
    """Matches every request from that one on."""
    counter = itertools.count(1)
    return lambda _: next(counter) >= number


def is_push(request):
    return request.method == "POST" and request.path.endswith("/git-receive-pack")


def seconds_applying(result):
    """By Terraform's clock, which leaves out its own start and the plan."""
    ends = ("apply_complete", "apply_errored")
    return [event["hook"]["elapsed_seconds"] for event in result.events if event["type"] in ends]


def through_faults(faulty, dice, command):
    """Runs the command among faults. If it fails, it must say why, and then succeed without."""
    for proxy, faults, rate, requests in (
        (faulty.api, (*NETWORK_FAULTS, Fault.EXPIRE_TOKEN), 0.06, 50),
        # A command has several times as many turns of SSH as requests over HTTP.
        (faulty.git, NETWORK_FAULTS, *((0.05, 25) if faulty.ssh else (0.2, 8))),
    ):
        proxy.injected.clear()
        proxy.stall_seconds = 0.2
        proxy.randomize(dice.getrandbits(32), rate, faults)
        if dice.random() < 0.1:  # an outage
            outage = dice.choice(NETWORK_FAULTS)
            # One that never ends costs the Git client's whole patience, so most of Git's do end.
            times = 9 if proxy is faulty.git and dice.random() < 0.75 else 10**6
            proxy.inject(outage, from_request(dice.randint(1, requests)), times=times)
    if dice.random() < 0.01:
        faulty.api.inject(Fault.RESTART, from_request(dice.randint(1, 30)))

    start = time.monotonic()
    result = command(check=False)
    assert time.monotonic() - start < TIMEOUT + ALLOWANCE
    assert max(seconds_applying(result), default=0) <= TIMEOUT + GRACE

    faulty.heal()
    print(command.__name__, [fault.value for fault in faulty.injected], result.errors)
    if result.exit_code == 0:
        return result
    causes = {CAUSES[fault] for fault in faulty.injected if fault in CAUSES}
    if faulty.ssh and faulty.git.injected:
        causes.add(BROKEN_SSH)
    # A refused request is replayed once, so it takes two expiries to fail it.
    if faulty.injected.count(Fault.EXPIRE_TOKEN) > 1:
        causes.add(r"expired \(HTTP 401\)")
    assert any(re.search(cause, result.error_text) for cause in causes), result.error_text
    return command()


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_life_among_random_faults_converges_and_loses_nothing(lab, site, seed):
    faulty = FaultySite(lab, site, ssh=seed % 2 == 0)
    dice = random.Random(seed)

    faulty.configure()
    through_faults(faulty, dice, site.terraform.apply)
    faulty.assert_converged(our_commits=1)

    assert through_faults(faulty, dice, site.terraform.plan).changes == {}

    faulty.configure(log_level="debug")
    through_faults(faulty, dice, site.terraform.apply)
    faulty.assert_converged(our_commits=2)
    pod = site.get("Deployment", "source-controller")["spec"]["template"]["spec"]
    assert "--log-level=debug" in pod["containers"][0]["args"]

    through_faults(faulty, dice, site.terraform.destroy)
    site.assert_flux_is_gone()
    assert site.cluster.api.get("Namespace", "flux-system") is None
    assert site.terraform.resources() == {}
    assert site.repository.files() == THEIRS
    faulty.assert_nothing_is_lost(our_commits=3)


def test_lost_reply_to_a_push_and_an_expired_token_cost_one_commit_and_no_error(site, faulty):
    faulty.git.inject(Fault.LOST_REPLY, is_push)
    faulty.api.inject(Fault.EXPIRE_TOKEN, lambda request: request.method == "PATCH")
    faulty.configure()

    site.terraform.apply()

    assert faulty.injected == [Fault.EXPIRE_TOKEN, Fault.LOST_REPLY]
    faulty.assert_converged(our_commits=1)


def test_destroy_does_not_keep_the_namespace_because_a_login_expired(site, faulty):
    faulty.configure(wait_for="none")
    site.terraform.apply()
    site.terraform.plan("-destroy")
    faulty.api.inject(
        Fault.EXPIRE_TOKEN, lambda request: request.path.endswith("/limitranges"), times=10**6
    )

    assert "HTTP 401" in site.terraform.apply("tfplan", check=False).error_text

    faulty.heal()
    site.terraform.destroy()
    assert site.cluster.api.get("Namespace", "flux-system") is None


def test_wait_outlasts_a_restart_of_the_api_server(site, faulty):
    site.flux.kubelet.fail("source-controller", "unschedulable")
    faulty.configure(timeout=240)
    applying = site.terraform.start_apply()
    wait_until(lambda: site.cluster.api.get("Kustomization", "flux-system", "flux-system"))

    faulty.api.inject(Fault.RESTART)
    wait_until(lambda: faulty.injected)
    faulty.heal()
    site.flux.kubelet.heal()

    applying.wait()
    faulty.assert_converged(our_commits=1)


def test_refusal_by_git_does_not_wait_for_a_silent_cluster(site, faulty):
    faulty.api.inject(Fault.STALL, times=10**6)
    site.git["http"]["password"] = "wrong"
    faulty.configure(timeout=3600)

    # Well short of the time after which the provider gives a silent server up.
    error = site.terraform.start_apply().wait(check=False, timeout=45).error_text

    assert "did not accept the user name and password" in error


def test_silent_server_is_named_at_the_deadline(site, faulty):
    for proxy, matches in (
        (faulty.git, is_push),
        (faulty.api, lambda request: request.method == "PATCH"),
    ):
        proxy.inject(Fault.STALL, matches, times=10**6)
        faulty.configure(timeout=4)

        result = site.terraform.start_apply().wait(check=False, timeout=ALLOWANCE)

        assert f"127.0.0.1:{proxy.port}" in result.error_text
        assert "timed out" in result.error_text
        (seconds,) = seconds_applying(result)
        assert seconds <= 4 + GRACE
        faulty.heal()

    faulty.configure()
    site.terraform.apply()
    faulty.assert_converged(our_commits=1)
