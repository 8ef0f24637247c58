"""Flux's own command-line program."""

from pathlib import Path

from lab.cluster import Cluster
from lab.processes import loopback_only
from lab.programs import run


def flux_cli(cluster: Cluster, *args: str | Path, user: str = "lab") -> str:
    """Runs `flux` against the cluster. Give it no --version: that needs GitHub."""
    login = ("--kubeconfig", cluster.kubeconfig_for(user))
    env = {**loopback_only(), "HOME": str(cluster.directory)}
    return run("flux", *login, *args, env=env, timeout=360).decode()
