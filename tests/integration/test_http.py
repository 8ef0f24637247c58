"""The HTTP client against servers and real proxies on loopback."""

import gzip
import json
import socket
import subprocess
import textwrap

import pytest

from lab.latency import SlowLink
from lab.legacy_tls import LegacyTlsServer
from lab.processes import free_port
from lab.programs import built, run
from lab.waiting import wait_until
from lab.web import Response, WebServer


def send_all(*requests, env=None, **options):
    spec = {**options, "requests": [{"method": "GET", **request} for request in requests]}
    driver = built("tests/drivers/http_driver")
    return json.loads(run(driver, stdin=json.dumps(spec).encode(), env=env))


def send(url, request=None, **options):
    return send_all({"url": url, **(request or {})}, **options)[0]


class Site(WebServer):
    """Keeps each request, and the port that it came from."""

    def __init__(self, pages, certificate=None):
        self.pages = pages
        self.requests = []
        self.peers = []
        super().__init__(lambda _: Response(), certificate)

    def serve(self, request, exchange):
        self.requests.append(request)
        self.peers.append(exchange.client_address[1])
        page = self.pages.get(request.path, Response(body=b"hello"))
        exchange.reply(page)
        if "Content-Length" in page.headers:  # it promised more than it sent
            self.closed.wait()


@pytest.fixture
def site(lab):
    return lambda pages=None, certificate=None: lab.own(Site(pages or {}, certificate))


@pytest.fixture
def secure(lab, site):
    return site(certificate=lab.authority.server())


def redirect(url, status=302):
    return Response(status, headers={"Location": url})


def test_requests_share_a_connection_and_arrive_as_given(site):
    packed = Response(body=gzip.compress(b"unpacked"), headers={"Content-Encoding": "gzip"})
    server = site({"/packed": packed})
    patch = {"method": "PATCH", "body": "a\0b", "headers": {"Content-Type": "text/x"}}
    replies = send_all({"url": server.url + "/?q=1", **patch}, {"url": server.url + "/packed"})
    assert [reply["body"] for reply in replies] == ["hello", "unpacked"]
    first = server.requests[0]
    assert (first.method, first.target, first.body) == ("PATCH", "/?q=1", b"a\0b")
    assert first.headers.get_all("Content-Type") == ["text/x"]
    assert len(set(server.peers)) == 1


def test_only_a_successful_body_is_streamed_and_the_rest_is_bounded(site):
    server = site({"/gone": Response(404, b"no such page")})
    streamed, missing, large = send_all(
        {"url": server.url, "stream": True, "limit": 2},
        {"url": server.url + "/gone", "stream": True},
        {"url": server.url, "limit": 2},
    )
    assert (streamed["streamed"], streamed["body"]) == ("hello", "")
    assert (missing["streamed"], missing["body"]) == ("", "no such page")
    assert "larger than the limit of 2 bytes" in large["error"]


def test_text_cannot_add_a_header(site):
    server = site()
    replies = send_all(
        {"url": server.url, "authorization": "MARKER\r\nExtra: 1"},
        {"url": server.url, "headers": {"Name": "MARKER\nExtra: 1"}},
        {"url": server.url, "headers": {"Extra: 1\r\nName": "x"}},
        {"url": server.url, "method": "GET / HTTP/1.1\r\n"},
        {"url": server.url + "/\r\nExtra: MARKER"},
    )
    assert all("MARKER" not in reply["error"] for reply in replies)
    assert not server.requests


def test_credentials_follow_a_redirect_only_within_the_origin(site):
    other = site()
    server = site({"/a": redirect("/b", 307), "/b": redirect(other.url + "/c", 307)})
    request = {"follow": True, "authorization": "Bearer t", "method": "POST", "body": "pack"}
    assert send(server.url + "/a", request)["url"] == other.url + "/c"
    seen = [(r.headers["Authorization"], r.body) for r in server.requests + other.requests]
    assert seen == [("Bearer t", b"pack"), ("Bearer t", b"pack"), (None, b"pack")]
    assert send(server.url + "/a")["status"] == 307


def test_a_redirect_may_not_loop_or_leave_https(lab, site, secure):
    plain = site()
    secure.pages.update({"/down": redirect(plain.url), "/loop": redirect("/loop")})
    requests = [{"url": secure.url + path, "follow": True} for path in ("/down", "/loop")]
    down, loop = send_all(*requests, ca=lab.authority.root.pem)
    assert "from https to http" in down["error"]
    assert "more than 10 times" in loop["error"]
    assert not plain.requests


def test_a_private_authority_is_trusted_however_it_was_saved(lab, secure):
    refused = send(secure.url)
    assert "certificate is not trusted" in refused["error"]
    assert not refused["may_clear"]
    assert send(secure.url, insecure=True)["body"] == "hello"
    pem = lab.authority.root.pem
    windows = "\ufeff" + pem.replace("\n", "\r\n")
    for ca in pem, pem.strip(), windows, textwrap.indent(pem, "  "), lab.authority.intermediate.pem:
        assert send(secure.url, ca=ca)["body"] == "hello"


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_the_machines_roots_are_found_at_run_time_unless_replaced(lab, secure, variable):
    root = lab.authority.root.path
    env = {variable: str(root if variable.endswith("FILE") else root.parent)}
    unrelated = lab.authority.client("unrelated").pem.partition("-----\n-----")[0] + "-----\n"
    assert send(secure.url, env=env, ca=unrelated)["body"] == "hello"
    assert "not trusted" in send(secure.url, env=env, ca=unrelated, only_ca=True)["error"]


def test_an_authority_dropped_among_the_systems_is_trusted(lab, secure):
    # The folder is replaced only in a mount namespace of the driver's own.
    mounting = 'mount --bind "$1" /etc/ssl/certs && exec "$2"'
    folder = lab.folder("certs")
    command = "unshare", "-rm", "sh", "-c", mounting, "sh", folder
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    spec = json.dumps({"requests": [{"method": "GET", "url": secure.url}]}).encode()
    driver = built("tests/drivers/http_driver")
    assert "not trusted" in json.loads(run(*command, driver, stdin=spec))[0]["error"]
    (folder / "company.crt").write_text(lab.authority.root.pem)
    assert json.loads(run(*command, driver, stdin=spec))[0].get("body") == "hello"


def test_a_damaged_certificate_does_not_spoil_its_bundle(lab, secure):
    damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    assert send(secure.url, ca=damaged + lab.authority.root.pem + damaged)["body"] == "hello"


def test_a_server_without_secure_renegotiation_is_reached_and_never_renegotiated_with(lab):
    server = lab.own(LegacyTlsServer(lab.authority.server()))
    assert send(server.url, ca=lab.authority.root.pem).get("body") == "hello"
    send(server.url + "/renegotiate", ca=lab.authority.root.pem)
    assert wait_until(lambda: server.renegotiated) == [False]


def test_the_server_name_is_verified_in_place_of_the_host(lab, site):
    server = site(certificate=lab.authority.server("DNS:localhost"))
    ca = lab.authority.root.pem
    assert "not trusted" in send(server.url, ca=ca)["error"]
    assert send(server.url, ca=ca, server_name="localhost")["body"] == "hello"
    assert server.requests[0].headers["Host"] == f"127.0.0.1:{server.port}"


def test_a_silent_server_ends_in_a_stall_a_deadline_or_a_cancellation(site):
    url = site({"/": Response(body=b"part", headers={"Content-Length": "99"})}).url
    stalled = send(url, stall_ms=200)
    assert "sent nothing for 200ms" in stalled["error"]
    assert stalled["may_clear"]
    assert "timed out after 200ms" in send(url, {"timeout_ms": 200})["error"]
    assert "interrupted" in send(url, {"stream": True, "cancel_on_body": True})["error"]


def test_many_threads_share_one_http2_connection(lab, cluster):
    link = lab.own(SlowLink(cluster.port, 0.01))
    names = [f"absent-{n}" for n in range(200)]
    login = {"authorization": f"Bearer {cluster.tokens['client']}"}
    base = f"https://127.0.0.1:{link.port}/api/v1/namespaces"

    replies = send_all(
        *({"url": f"{base}/{name}", **login} for name in names),
        ca=cluster.ca_pem,
        multiplex=True,
        threads=40,
    )

    assert [json.loads(reply["body"])["details"]["name"] for reply in replies] == names
    assert link.connections == 1


def test_each_of_several_multiplexed_requests_has_its_own_end(site):
    server = site({"/silent": Response(body=b"part", headers={"Content-Length": "99"})})
    silent = {"url": server.url + "/silent"}
    late, cancelled, stalled, *others = send_all(
        silent | {"timeout_ms": 200},
        silent | {"stream": True, "cancel_on_body": True},
        silent,
        *[{"url": server.url}] * 20,
        stall_ms=2000,
        multiplex=True,
        threads=5,
    )
    assert "timed out after 200ms" in late["error"]
    assert "interrupted" in cancelled["error"]
    assert "sent nothing for 2s" in stalled["error"]
    assert [reply["body"] for reply in others] == ["hello"] * 20


def test_requests_that_wait_for_one_handshake_do_not_time_out_one_after_another():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        request = {"url": f"https://127.0.0.1:{mute.getsockname()[1]}", "timeout_ms": 10_000}
        replies = send_all(*[request] * 60, connect_ms=500, multiplex=True, threads=60)
    assert [reply["may_clear"] for reply in replies] == [True] * 60


@pytest.mark.parametrize(("method", "arrivals"), [("GET", 2), ("POST", 1)])
def test_a_post_is_not_sent_again_when_a_kept_connection_dies(site, method, arrivals):
    server = site()
    answer = server.serve

    def hang_up_on_the_second(request, exchange):
        if len(server.requests) != 1:
            answer(request, exchange)
        else:
            server.requests.append(request)
            exchange.close_connection = True

    server.serve = hang_up_on_the_second
    _, reply = send_all({"url": server.url}, {"url": server.url, "method": method})
    assert len(server.requests) == 1 + arrivals
    assert reply.get("may_clear", False) == (method == "POST")


def test_a_closed_server_may_come_back_but_a_wrong_protocol_will_not(site):
    assert send(f"http://127.0.0.1:{free_port()}")["may_clear"]
    server = site()
    server.finish_request = lambda stream, _: stream.recv(9999) and stream.send(b"HTTP/1.1 400\r\n")
    assert not send(server.url.replace("http", "https"))["may_clear"]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_carries_both_schemes_and_works_with_a_private_ca(lab, site, secure, scheme):
    proxy = lab.proxy(scheme, authenticated=True)
    plain = site()
    ca = lab.authority.root.pem
    replies = send_all({"url": plain.url}, {"url": secure.url}, proxy=proxy.url, ca=ca)
    assert [reply["body"] for reply in replies] == ["hello", "hello"]
    assert {plain.port, secure.port} <= set(proxy.ports_reached)

    refused = send(secure.url, proxy=proxy.url.replace(proxy.password, "MARKER"), ca=ca)
    assert "user name and password" in refused["error"]
    assert "MARKER" not in refused["error"]
    assert not refused["may_clear"]


def test_the_proxy_variables_apply_to_all_but_loopback(site):
    proxy, server = site(), site()  # the proxy is a mock, which forwards nothing
    send_all({"url": "http://git.test/x"}, {"url": server.url}, env={"HTTP_PROXY": proxy.url})
    assert [request.path for request in proxy.requests] == ["http://git.test/x"]
    assert len(server.requests) == 1
