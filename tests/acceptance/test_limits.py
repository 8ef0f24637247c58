"""Replies just above a limit, to a provider whose memory and CPU time are capped."""

import itertools

import pytest

from lab.programs import built
from lab.site import PLAIN_OVERRIDE
from lab.web import Response, WebServer

MEBIBYTE = 1 << 20


@pytest.fixture
def serve(lab, site):
    """Starts a server whose first reply is that many bytes long."""
    capped = lab.folder("capped") / "provider"
    program = built("terraform-provider-flux")
    capped.write_text(f'#!/bin/sh\nexec prlimit --data={1024 * MEBIBYTE} --cpu=20 "{program}"\n')
    capped.chmod(0o755)
    site.terraform.use_provider(capped)

    def start(size):
        count = itertools.count()
        return lab.own(
            WebServer(lambda _: Response(404) if next(count) else Response(200, b"#" * size))
        )

    return start


def test_oversized_remote_resource_is_refused(site, serve):
    url = f"{serve(64 * MEBIBYTE + 1).url}/large.yaml"
    error = site.refusal(kustomization_override=f"{PLAIN_OVERRIDE}- {url}\n")
    assert f"limit of {64 * MEBIBYTE} bytes" in error


def test_oversized_release_is_refused(site, serve):
    error = site.refusal(version="v2.6.4", manifests_path=serve(8 * MEBIBYTE + 1).url)
    assert f"limit of {8 * MEBIBYTE} bytes" in error
