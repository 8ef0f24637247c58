"""Real servers and programs on loopback, for the tests. docs/testing.md is the guide."""

from lab.kube_api import condition, parse_yaml
from lab.lab import Lab
from lab.waiting import wait_until

__all__ = ["Lab", "condition", "parse_yaml", "wait_until"]
