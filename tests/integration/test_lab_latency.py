"""The lab's slow link delays handshakes and replies, and only for the programs that it should."""

import sys
import time

from lab.latency import FAR_AWAY, SlowLink
from lab.programs import run
from lab.web import Response, WebServer

BODY = bytes(range(256)) * 10_000
FETCH = "import sys, urllib.request as u; sys.stdout.buffer.write(u.urlopen(sys.argv[1]).read())"


def fetch(link, env=None):
    return run(sys.executable, "-c", FETCH, f"http://127.0.0.1:{link.port}/", env=env)


def test_a_connection_and_a_request_cost_a_round_trip_each(lab):
    server = lab.own(WebServer(lambda _: Response(body=BODY)))
    link = lab.own(SlowLink(server.port, 0.3))

    began = time.monotonic()
    assert fetch(link) == BODY
    assert time.monotonic() - began >= 0.6


def test_only_a_program_that_is_far_away_is_delayed(lab):
    server = lab.own(WebServer(lambda _: Response(body=BODY)))
    link = lab.own(SlowLink(server.port, 0.01, only_far_away=True))

    assert fetch(link) == BODY
    assert link.connections == 0
    assert fetch(link, FAR_AWAY) == BODY
    assert link.connections == 1
