"""Turns a GitRepository's Secret into the environment that makes `git` use it, and nothing else."""

import base64
import http.client
import shlex
import struct
from pathlib import Path
from urllib.parse import urlsplit

from lab.git_http import CLUSTER_AGENT
from lab.github_app import request_installation_token
from lab.kube_api import Api, Object
from lab.programs import ProgramError, run
from lab.stand_in.status import Failure

_ED25519_PKCS8_PREFIX = "MC4CAQAwBQYDK2VwBCIEI"


def git_environment(api: Api, source: Object, scratch: Path) -> dict[str, str]:
    secret = _read_secret(api, source, "secretRef")
    scheme = urlsplit(source["spec"]["url"]).scheme
    if scheme == "ssh":
        return {"GIT_SSH_COMMAND": _ssh_command(secret, scratch), "GIT_SSH_VARIANT": "ssh"}
    settings = {"http.userAgent": f"git/stand-in {CLUSTER_AGENT}"}
    if authority := secret.get("ca.crt") or secret.get("caFile"):
        (scratch / "ca.crt").write_text(authority)
        settings["http.sslCAInfo"] = str(scratch / "ca.crt")
    if authorization := _authorization(source, secret):
        settings["http.extraHeader"] = f"Authorization: {authorization}"
    if proxy := _read_secret(api, source, "proxySecretRef"):
        login = f"{proxy['username']}:{proxy.get('password')}@" if "username" in proxy else ""
        settings["http.proxy"] = proxy.get("address", "").replace("://", f"://{login}")
    environment = {"GIT_CONFIG_COUNT": str(len(settings))}
    for index, (name, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": name, f"GIT_CONFIG_VALUE_{index}": value}
    return environment


def _read_secret(api: Api, source: Object, field: str) -> dict[str, str]:
    if not (name := source["spec"].get(field, {}).get("name")):
        return {}
    namespace = source["metadata"]["namespace"]
    if not (secret := api.get("Secret", name, namespace)):
        why = f"failed to get secret '{namespace}/{name}': secrets \"{name}\" not found"
        raise Failure("AuthenticationFailed", why)
    return {key: base64.b64decode(value).decode() for key, value in secret.get("data", {}).items()}


def _invalid(why: str) -> Failure:
    return Failure("AuthenticationFailed", f"failed to configure authentication options: {why}")


def _basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def _authorization(source: Object, secret: dict[str, str]) -> str | None:
    uses_app = source["spec"].get("provider") == "github"
    if uses_app != ("githubAppID" in secret):
        why = (
            "secretRef with github app data must be specified when provider is set to github"
            if uses_app
            else "secretRef has github app data but provider is not set to github"
        )
        raise Failure("InvalidProviderConfiguration", why, stalled=uses_app)
    if uses_app:
        try:
            token = request_installation_token(
                secret["githubAppBaseURL"],
                secret["githubAppID"],
                secret["githubAppInstallationID"],
                secret["githubAppPrivateKey"],
                secret.get("ca.crt"),
            )
        except (KeyError, OSError, ProgramError, http.client.HTTPException) as error:
            raise _invalid(repr(error)) from error
        return _basic("x-access-token", token)
    if secret.get("bearerToken"):
        return f"Bearer {secret['bearerToken']}"
    if secret.get("password") and not secret.get("username"):
        raise _invalid("invalid 'http' auth option: 'password' requires 'username' to be set")
    return (
        _basic(secret["username"], secret.get("password", "")) if secret.get("username") else None
    )


def _ssh_command(secret: dict[str, str], scratch: Path) -> str:
    for required in "identity", "known_hosts":
        if not secret.get(required):
            raise _invalid(f"invalid 'ssh' auth option: '{required}' is required")
    identity = scratch / "identity"
    identity.touch(0o600)
    identity.write_text(_readable_by_openssh(secret["identity"]))
    (scratch / "known_hosts").write_text(secret["known_hosts"])
    if passphrase := secret.get("password"):
        try:
            run("ssh-keygen", "-p", "-P", passphrase, "-N", "", "-f", identity)
        except ProgramError as error:
            raise Failure("GitOperationFailed", "x509: decryption password incorrect") from error
    options = {
        "IdentityFile": identity,
        "IdentitiesOnly": "yes",
        "UserKnownHostsFile": scratch / "known_hosts",
        "GlobalKnownHostsFile": "none",
        "StrictHostKeyChecking": "yes",
        "UpdateHostKeys": "no",
        "BatchMode": "yes",
        "KexAlgorithms": "^curve25519-sha256",  # OpenSSH's first choice costs ten times the CPU
        "SetEnv": "LAB_STAND_IN=1",
        "User": "git",
    }
    settings = "".join(f"{name} {value}\n" for name, value in options.items())
    (scratch / "ssh_config").write_text(settings)
    return shlex.join(["ssh", "-F", str(scratch / "ssh_config")])


def _readable_by_openssh(identity: str) -> str:
    """Flux reads an Ed25519 key in PKCS #8, which OpenSSH 9.2 does not."""
    identity = identity.replace("\r\n", "\n").strip() + "\n"
    if _ED25519_PKCS8_PREFIX not in identity:
        return identity

    def strings(*values: bytes) -> bytes:
        return b"".join(struct.pack(">I", len(value)) + value for value in values)

    seed = run("openssl", "pkey", "-outform", "DER", stdin=identity.encode())[-32:]
    point = run("openssl", "pkey", "-pubout", "-outform", "DER", stdin=identity.encode())[-32:]
    public = strings(b"ssh-ed25519", point)
    private = bytes(8) + public + strings(seed + point, b"")
    private += bytes(range(1, -len(private) % 8 + 1))
    header = b"openssh-key-v1\0" + strings(b"none", b"none", b"") + struct.pack(">I", 1)
    body = base64.encodebytes(header + strings(public, private)).decode()
    label = "OPENSSH PRIVATE KEY"
    return f"-----BEGIN {label}-----\n{body}-----END {label}-----\n"
