"""A real Kubernetes control plane on loopback."""

import base64
import contextlib
import json
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.audit import AuditLog, audit_policy
from lab.etcd import Etcd
from lab.kube_api import Api, ApiError, Object
from lab.namespaces import NamespaceController
from lab.pki import Authority, Certificate
from lab.processes import LOOPBACK, Process, flags, free_port, is_listening
from lab.programs import run
from lab.waiting import wait_until

# Users with a token, and their groups. "client" is for the program under test, and "nobody" has
# no rights until a test grants some.
_USERS = {"client": "system:masters", "nobody": "lab", "lab": "system:masters"}

# The API server keeps these up to date itself.
_SELF_MANAGED = (
    "/registry/leases/kube-system/apiserver-",
    "/registry/masterleases/",
    "/registry/peerserverleases/",
    "/registry/ranges/",
)


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


class Cluster:
    """etcd and kube-apiserver, with RBAC and an audit log. It has no nodes.

    The lab finishes deleting namespaces itself. With `controller_manager`, the real
    kube-controller-manager does, and collects garbage too, at the cost of a few seconds.
    """

    def __init__(
        self, directory: Path, *, controller_manager: bool = False, arguments: Sequence[str] = ()
    ) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        self.port = free_port()
        self.url = f"https://{LOOPBACK}:{self.port}"
        self.tokens = {user: secrets.token_hex(16) for user in _USERS}
        self.authority = Authority(directory / "pki", "cluster")
        self.ca_pem = self.authority.root.pem
        self.kubeconfig = self.kubeconfig_for("client")
        self.api = self.new_api()
        self.audit = AuditLog(directory / "audit.log")
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(self.api.close)
            self._etcd = Etcd(directory)
            cleanup.callback(self._etcd.process.close)
            self._arguments = [*self._configure_api_server(), *arguments]
            self._api_server: Process | None = None
            cleanup.callback(self.stop_api_server)
            self.start_api_server()
            if controller_manager:
                self._start_controller_manager(cleanup)
            else:
                cleanup.callback(NamespaceController(self.api).close)
            self._groups = self._served_groups()
            self._pristine = self._etcd.values()
            self._pristine_revisions = self._etcd.revisions()
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def new_api(self, token: str | None = None) -> Api:
        """A client with that token. By default it may do anything, and is not audited."""
        return Api(self.port, self.authority.root.path, token or self.tokens["lab"])

    def kubectl(self, *args: str | Path, stdin: str = "") -> str:
        login = ("--kubeconfig", self.kubeconfig_for("lab"), "--cache-dir", self.directory / "kube")
        return run("kubectl", *login, *args, stdin=stdin.encode()).decode()

    def client_certificate(self, user: str, group: str = "system:masters") -> Certificate:
        return self.authority.client(user, group)

    def service_account_token(self, name: str, namespace: str) -> str:
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
        return str(self.api.call("POST", path, {"spec": {}})["status"]["token"])

    def kubeconfig_for(self, user: str) -> Path:
        path = self.directory / f"{user}.kubeconfig"
        if not path.exists():
            path.write_text(json.dumps(self.kubeconfig_data({"token": self.tokens[user]})))
        return path

    def kubeconfig_data(self, login: Object | Certificate, url: str | None = None) -> Object:
        """A kubeconfig whose user is `login`, such as {"token": ...} or {"exec": ...}."""
        if isinstance(login, Certificate):
            login = {
                "client-certificate-data": _base64(login.pem),
                "client-key-data": _base64(login.key_pem),
            }
        cluster = {"server": url or self.url, "certificate-authority-data": _base64(self.ca_pem)}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": login}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        }

    def stop_api_server(self) -> None:
        if self._api_server:
            self._api_server.close()
            self._api_server = None

    def start_api_server(self) -> None:
        """Starts it if it is stopped, on the same port and with the same objects."""
        if self._api_server:
            return
        self._etcd.process.wait_until(lambda: is_listening(self._etcd.port))
        self._api_server = Process(
            ["kube-apiserver", *self._arguments],
            self.directory / "kube-apiserver.log",
            env={"GOGC": "400"},
        )
        system = ("default", "kube-node-lease", "kube-public", "kube-system")
        for path in "/readyz", *(f"/api/v1/namespaces/{name}" for name in system):
            self._wait_for_path(self._api_server, path)

    def restart_api_server(self) -> None:
        self.stop_api_server()
        self.start_api_server()

    def reset(self) -> None:
        """Makes the cluster as it was when new. Stop whatever writes to it first.

        This edits etcd, so no finalizer, webhook or forgotten kind can get in the way.
        """
        self.start_api_server()

        def is_pristine() -> bool:
            return not self._restore_store() and self._served_groups() == self._groups

        try:
            wait_until(is_pristine, "the cluster to reset", timeout=20)
        except TimeoutError:
            # An API server that has missed the deletion of a CRD registers its group for ever.
            self.restart_api_server()
            wait_until(is_pristine, "the cluster to reset after a restart")
        self.audit.clear()

    def store(self, values: Mapping[str, str]) -> None:
        """Writes each value, which is in Base64, to its key in etcd."""
        self._etcd.write(values)

    def _restore_store(self) -> bool:
        """Whether anything had changed."""
        current = self._etcd.revisions()
        changes = {
            key: self._pristine.get(key)
            for key in current.keys() | self._pristine.keys()
            if current.get(key) != self._pristine_revisions.get(key)
            and not key.startswith(_SELF_MANAGED)
        }
        if changes:
            self._etcd.write(changes)
            current = self._etcd.revisions()
            self._pristine_revisions = {key: current.get(key, "") for key in self._pristine}
        return bool(changes)

    def _served_groups(self) -> set[str]:
        return {resource.group for resource in self.api.discover()}

    def _wait_for_path(self, process: Process, path: str) -> None:
        def is_served() -> object:
            with contextlib.suppress(ApiError):
                return self.api.call("GET", path)
            return False

        process.wait_until(is_served)

    def _configure_api_server(self) -> list[str]:
        serving = self.authority.server(f"IP:{LOOPBACK},DNS:localhost,DNS:kubernetes.default.svc")
        signer = self.authority.client("service-accounts")
        (self.directory / "tokens.csv").write_text(
            "".join(f"{self.tokens[user]},{user},{user},{_USERS[user]}\n" for user in _USERS)
        )
        policy = audit_policy(unlogged_users=["system:apiserver", "lab"])
        (self.directory / "audit-policy.json").write_text(json.dumps(policy))
        return flags(
            etcd_servers=self._etcd.url,
            bind_address=LOOPBACK,
            advertise_address=LOOPBACK,
            secure_port=self.port,
            endpoint_reconciler_type="none",
            authorization_mode="RBAC",
            allow_privileged="true",  # as in nearly every cluster, since a CNI needs it
            tls_cert_file=serving.path,
            tls_private_key_file=serving.key_path,
            client_ca_file=self.authority.root.path,
            token_auth_file="tokens.csv",
            service_cluster_ip_range="10.0.0.0/24",
            service_account_issuer=self.url,
            service_account_key_file=signer.path,
            service_account_signing_key_file=signer.key_path,
            disable_admission_plugins="ServiceAccount",  # nothing makes the default accounts
            audit_policy_file="audit-policy.json",
            audit_log_path="audit.log",
            audit_log_maxsize=100_000,
            profiling="false",
        )

    def _start_controller_manager(self, cleanup: contextlib.ExitStack) -> None:
        arguments = flags(
            kubeconfig=self.kubeconfig_for("lab"),
            bind_address=LOOPBACK,
            secure_port=0,
            leader_elect="false",
            kube_api_qps=200,
            kube_api_burst=400,
            controllers="namespace,garbagecollector,serviceaccount",
        )
        log = self.directory / "kube-controller-manager.log"
        manager = Process(["kube-controller-manager", *arguments], log)
        cleanup.callback(manager.close)
        self._wait_for_path(manager, "/api/v1/namespaces/default/serviceaccounts/default")
