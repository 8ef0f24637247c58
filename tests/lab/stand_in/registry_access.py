"""Turns an OCIRepository's Secrets into a client that uses them, and nothing else."""

import base64
import json
import re
import ssl

from lab.kube_api import Api, Object
from lab.oci_client import OciClient, basic_token
from lab.stand_in.status import Failure


def registry_client(api: Api, source: Object) -> OciClient:
    repository = source["spec"]["url"].removeprefix("oci://")
    try:
        login = _login(_pull_secrets(api, source), repository)
    except ValueError as error:
        raise Failure("AuthenticationFailed", f"failed to get credential: {error}") from error
    try:
        return OciClient(repository, login, _trust(api, source))
    except ValueError as error:
        why = f"failed to generate transport for '{source['spec']['url']}': {error}"
        raise Failure("AuthenticationFailed", why) from error


def _entry(secret: Object, key: str) -> str:
    return base64.b64decode(secret.get("data", {}).get(key, "")).decode()


def _pull_secrets(api: Api, source: Object) -> list[Object]:
    spec, namespace = source["spec"], source["metadata"]["namespace"]
    references = [spec["secretRef"]] if "secretRef" in spec else []
    if account := spec.get("serviceAccountName"):
        if not (found := api.get("ServiceAccount", account, namespace)):
            raise ValueError(f"serviceaccount '{namespace}/{account}' not found")
        references += found.get("imagePullSecrets", [])
    secrets = []
    for name in (reference["name"] for reference in references):
        if not (secret := api.get("Secret", name, namespace)):
            why = f'secrets "{name}" not found'
            raise ValueError(f"failed to get secret '{namespace}/{name}': {why}")
        secrets.append(secret)
    return secrets


def _login(secrets: list[Object], repository: str) -> str:
    """As in Flux, a Secret of another type, or for another registry, is passed over in silence."""
    entries: Object = {}
    for secret in secrets:
        if secret["type"] == "kubernetes.io/dockerconfigjson":
            entries |= json.loads(_entry(secret, ".dockerconfigjson")).get("auths", {})
        elif secret["type"] == "kubernetes.io/dockercfg":
            entries |= json.loads(_entry(secret, ".dockercfg"))
    host, _, name = repository.partition("/")
    for key, entry in sorted(entries.items(), reverse=True):
        key_host, _, prefix = re.sub("^https?://", "", key).partition("/")
        if key_host == host and name.startswith(re.sub("^v[12]/", "", prefix)):
            username, password = entry.get("username", ""), entry.get("password", "")
            return str(entry.get("auth") or basic_token(username, password))
    return ""


def _trust(api: Api, source: Object) -> ssl.SSLContext:
    spec, namespace = source["spec"], source["metadata"]["namespace"]
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if name := spec.get("certSecretRef", {}).get("name"):
        if not (secret := api.get("Secret", name, namespace)):
            raise ValueError(f"secret '{namespace}/{name}' not found")
        try:
            trust.load_verify_locations(cadata=_entry(secret, "ca.crt") or _entry(secret, "caFile"))
        except (ssl.SSLError, ValueError) as error:
            raise ValueError("failed to parse CA certificate") from error
    elif spec.get("insecure"):
        trust.check_hostname, trust.verify_mode = False, ssl.CERT_NONE
    return trust
