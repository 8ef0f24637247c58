"""A proxy that breaks requests to the API server, a registry, or a Git server over HTTP(S)."""

import http.client
import json
import random
import secrets
import socket
import struct
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from lab.cluster import Cluster
from lab.git_http import is_from_cluster
from lab.pki import Authority
from lab.relay import Relay
from lab.web import Exchange, Request, Response, WebServer


class Fault(Enum):
    # The request never arrives.
    RESET = "reset"
    STALL = "stall"  # silence for `stall_seconds`, then a reset
    THROTTLE = "429"
    SERVER_ERROR = "5xx"
    # The request takes effect.
    TRUNCATE = "truncate"
    LOST_REPLY = "lost reply"
    # For the API server only.
    RESTART = "restart"
    EXPIRE_TOKEN = "expire token"


NETWORK_FAULTS = tuple(f for f in Fault if f not in (Fault.RESTART, Fault.EXPIRE_TOKEN))


@dataclass
class _Rule:
    fault: Fault
    matches: Callable[[Request], bool]
    remaining: int


class FaultProxy(WebServer):
    """Passes all on until inject() or randomize(). Flux's own fetches are never broken.

    It ends TLS itself, so client certificates do not get through, and it cannot carry a watch.
    """

    def __init__(self, upstream_url: str, authority: Authority) -> None:
        self.stall_seconds = 600.0
        self.passed_on: list[tuple[Request, Response]] = []  # without those of Flux itself
        self.injected: list[tuple[Fault, Request]] = []
        self._relay = Relay(upstream_url, authority)
        self._lock = threading.Lock()
        self._rules: list[_Rule] = []
        self.randomize(seed=0, rate=0)
        super().__init__(self._forward, self._relay.certificate)

    def inject(
        self, fault: Fault, matches: Callable[[Request], bool] = lambda _: True, times: int = 1
    ) -> None:
        """Breaks the next `times` requests that match."""
        self._rules.append(_Rule(fault, matches, times))

    def randomize(self, seed: int, rate: float, faults: Sequence[Fault] = NETWORK_FAULTS) -> None:
        """Breaks that share of requests.

        A request's fate depends on the seed, its method and path, and how often those have been
        seen. So a seed repeats even when concurrent requests arrive in another order.
        """
        self._seed, self._rate, self._faults = seed, rate, faults
        self._seen: Counter[str] = Counter()

    def heal(self) -> None:
        """Breaks no more requests."""
        with self._lock:
            self._rules.clear()
            self._rate = 0

    def serve(self, request: Request, exchange: Exchange) -> None:
        fault = None if is_from_cluster(request) else self._choose(request)
        try:
            response = self._suffer(fault, request)
        except (OSError, http.client.HTTPException):  # the server is down
            response = None
        if response and not fault and not is_from_cluster(request):
            self.passed_on.append((request, response))
        if response and fault is not Fault.TRUNCATE:
            exchange.reply(response)
            return
        exchange.close_connection = True
        if response:
            promised = {**response.headers, "Content-Length": str(len(response.body) or 1)}
            half = response.body[: len(response.body) // 2]
            exchange.reply(Response(response.status, half, promised))
        else:
            exchange.connection.setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
            )
            exchange.connection.close()

    def _choose(self, request: Request) -> Fault | None:
        with self._lock:
            what = f"{request.method} {request.path}"
            self._seen[what] += 1
            dice = random.Random(f"{self._seed} {what} {self._seen[what]}")
            if rule := next((r for r in self._rules if r.remaining and r.matches(request)), None):
                rule.remaining -= 1
                fault = rule.fault
            elif dice.random() < self._rate:
                fault = dice.choice(self._faults)
            else:
                return None
            self.injected.append((fault, request))
            return fault

    def _suffer(self, fault: Fault | None, request: Request) -> Response | None:
        """None resets the connection."""
        match fault:
            case None | Fault.TRUNCATE:
                return self._forward(request)
            case Fault.THROTTLE:
                return Response(429, b"Too many requests\n", {"Retry-After": "1"})
            case Fault.SERVER_ERROR:
                statuses = 500, 502, 503, 504
                status = random.Random(f"{self._seed} {request.path}").choice(statuses)
                return Response(status, b"Injected failure\n")
            case Fault.LOST_REPLY:
                self._forward(request)
            case Fault.STALL:
                self.closed.wait(self.stall_seconds)
            case Fault.RESTART | Fault.EXPIRE_TOKEN:
                raise ValueError(f"{fault} needs an ApiFaultProxy")
        return None

    def _forward(self, request: Request, authorization: str | None = None) -> Response:
        login = {"Authorization": authorization} if authorization else None
        return self._relay.forward(request, login)


class ApiFaultProxy(FaultProxy):
    """Accepts the cluster's tokens, and also a token for "client" that can expire.

    `kubeconfig` leads through the proxy, and gets that token from an exec plugin.
    """

    def __init__(self, cluster: Cluster, directory: Path) -> None:
        self._cluster = cluster
        self._credential = directory / "credential.json"
        self._maintenance = threading.Lock()
        super().__init__(cluster.url, cluster.authority)
        self.expire_token()
        plugin = {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": "cat",
            "args": [str(self._credential)],
            "interactiveMode": "Never",
        }
        self.kubeconfig = directory / "kubeconfig"
        self.kubeconfig.write_text(json.dumps(cluster.kubeconfig_data({"exec": plugin}, self.url)))

    def expire_token(self) -> None:
        """From now on the old token gets a 401, and the plugin gives a new one."""
        with self._maintenance:
            self.token = secrets.token_hex(16)
            credential = {
                "apiVersion": "client.authentication.k8s.io/v1",
                "kind": "ExecCredential",
                "status": {"token": self.token},
            }
            draft = self._credential.with_suffix(".new")
            draft.write_text(json.dumps(credential))
            draft.replace(self._credential)

    def heal(self) -> None:
        super().heal()
        with self._maintenance:  # lets a restart finish
            pass

    def close(self) -> None:
        super().close()
        self.heal()

    def _suffer(self, fault: Fault | None, request: Request) -> Response | None:
        if fault is Fault.RESTART:
            with self._maintenance:
                if not self.closed.is_set():
                    self._cluster.restart_api_server()
            return None
        if fault is Fault.EXPIRE_TOKEN:
            self.expire_token()
            return self._forward(request)
        return super()._suffer(fault, request)

    def _forward(self, request: Request, authorization: str | None = None) -> Response:
        if request.headers.get("Authorization") == f"Bearer {self.token}":
            authorization = f"Bearer {self._cluster.tokens['client']}"
        return super()._forward(request, authorization)
