"""A real S3 server, MinIO, for Flux's Buckets."""

import contextlib
import hashlib
import hmac
import http.client
import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from lab.kube_api import Object
from lab.processes import LOOPBACK, Process, free_port, loopback_only

_REGION = "us-east-1"


class S3Server:
    """Serves HTTP at `endpoint`. `credentials` is the data of a Bucket's Secret."""

    def __init__(self, directory: Path) -> None:
        self.port = free_port()
        self.endpoint = f"{LOOPBACK}:{self.port}"
        self.credentials = {"accesskey": "fleet", "secretkey": secrets.token_hex(12)}
        # By default MinIO checks for updates, and serves a console on every interface.
        env = {
            **loopback_only(),
            "HOME": str(directory),
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_ROOT_USER": self.credentials["accesskey"],
            "MINIO_ROOT_PASSWORD": self.credentials["secretkey"],
        }
        addresses = "--address", self.endpoint, "--console-address", f"{LOOPBACK}:{free_port()}"
        command = ["minio", "server", "--quiet", *addresses, "--certs-dir=certs", "data"]
        with contextlib.ExitStack() as cleanup:
            server = Process(command, directory / "minio.log", env=env)
            cleanup.callback(server.close)
            server.wait_until(lambda: self._send("GET", "/")[0] == 200)
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def create_bucket(self, name: str) -> None:
        self._call("PUT", f"/{name}")

    def upload(self, bucket: str, files: Mapping[str, str | bytes | None]) -> str:
        """None deletes a file. Returns the revision of a bucket that holds only these files."""
        lines = []
        for key, content in sorted(files.items()):
            if content is None:
                self._call("DELETE", f"/{bucket}/{key}")
            else:
                data = content.encode() if isinstance(content, str) else content
                self._call("PUT", f"/{bucket}/{key}", data)
                lines.append(f"{key} {hashlib.md5(data, usedforsecurity=False).hexdigest()}\n")
        return f"sha256:{_sha256(''.join(lines).encode())}"

    def source_spec(self, bucket: str) -> Object:
        """A Bucket's spec, without its `interval` and `secretRef`."""
        return {"endpoint": self.endpoint, "bucketName": bucket, "insecure": True}

    def _call(self, method: str, path: str, body: bytes = b"") -> None:
        status, text = self._send(method, path, body)
        if status >= 300:
            raise RuntimeError(f"MinIO answered {method} {path} with {status}: {text!r}")

    def _send(self, method: str, path: str, body: bytes = b"") -> tuple[int, bytes]:
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, self.port)) as connection:
            connection.request(method, quote(path), body, self._signed(method, quote(path), body))
            reply = connection.getresponse()
            return reply.status, reply.read()

    def _signed(self, method: str, path: str, body: bytes) -> dict[str, str]:
        """The headers of AWS's Signature Version 4."""
        now, content = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), _sha256(body)
        headers = {"host": self.endpoint, "x-amz-content-sha256": content, "x-amz-date": now}
        names, scope = ";".join(headers), f"{now[:8]}/{_REGION}/s3/aws4_request"
        lines = [f"{name}:{value}" for name, value in headers.items()]
        request = "\n".join([method, path, "", *lines, "", names, content])
        text = "\n".join(["AWS4-HMAC-SHA256", now, scope, _sha256(request.encode())])
        key = f"AWS4{self.credentials['secretkey']}".encode()
        for part in *scope.split("/"), text:
            key = hmac.digest(key, part.encode(), "sha256")
        fields = f"Credential={self.credentials['accesskey']}/{scope}, SignedHeaders={names}"
        return headers | {"Authorization": f"AWS4-HMAC-SHA256 {fields}, Signature={key.hex()}"}


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
