"""One place to start the lab's parts, and to stop them all."""

import contextlib
import itertools
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self, TypeVar

from lab.blob_redirector import BlobRedirector
from lab.cluster import Cluster
from lab.cosign import CosignKey
from lab.docker_registry import DockerRegistry
from lab.faults import ApiFaultProxy, FaultProxy
from lab.flux import Flux
from lab.git_http import GitHttpServer
from lab.git_ssh import GitSshServer
from lab.gitea import Gitea
from lab.github_app import GitHubAppServer
from lab.mirror import ReleaseMirror
from lab.pki import Authority
from lab.proxies import Proxy
from lab.registry import Registry
from lab.repository import Repository
from lab.s3 import S3Server
from lab.sops import AgeKey
from lab.ssh_faults import SshFaultProxy
from lab.ssh_keys import SshKey
from lab.terraform import Workspace


class _Closable(Protocol):
    def close(self) -> None: ...


Part = TypeVar("Part", bound=_Closable)


class Lab:
    """Each method starts a new part. Leaving the `with` block stops them, the newest first.

    Files go in `directory`, which is kept, or else in a temporary folder, which is removed.
    """

    def __init__(self, directory: Path | None = None) -> None:
        self._cleanup = contextlib.ExitStack()
        self._numbers = itertools.count(1)
        self.directory = directory or Path(
            self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lab-"))
        )
        self.git_root = self.directory / "repositories"
        self.git_root.mkdir(parents=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def own(self, part: Part) -> Part:
        """Closes `part` with the lab."""
        self._cleanup.callback(part.close)
        return part

    def folder(self, purpose: str) -> Path:
        path = self.directory / f"{purpose}-{next(self._numbers)}"
        path.mkdir()
        return path

    @cached_property
    def authority(self) -> Authority:
        """Signs the HTTPS servers' certificates, through an intermediate."""
        return Authority(self.folder("pki"), intermediate=True)

    def cluster(
        self, *, controller_manager: bool = False, arguments: Sequence[str] = ()
    ) -> Cluster:
        folder = self.folder("cluster")
        return self.own(Cluster(folder, controller_manager=controller_manager, arguments=arguments))

    def flux(self, cluster: Cluster) -> Flux:
        """Makes Deployments run in that cluster, Flux's controllers among them."""
        return self.own(Flux(cluster, self.folder("flux")))

    def repository(self, name: str = "fleet", branch: str = "main") -> Repository:
        """An empty repository, which all of this lab's Git servers serve."""
        return Repository(self.git_root, name, branch)

    def git_http(self) -> GitHttpServer:
        return self.own(GitHttpServer(self.git_root))

    def git_https(self) -> GitHttpServer:
        """Clients must trust `authority.root`."""
        return self.own(GitHttpServer(self.git_root, self.authority.server()))

    def git_ssh(
        self,
        *,
        host_keys: Sequence[str | SshKey] = ("ed25519", "ecdsa"),
        options: Mapping[str, str] | None = None,
        users: Sequence[str] = ("git",),
        newest: bool = False,
    ) -> GitSshServer:
        folder = self.folder("sshd")
        return self.own(
            GitSshServer(
                folder,
                self.git_root,
                host_keys=host_keys,
                options=options,
                users=users,
                newest=newest,
            )
        )

    def github_app(self, git: GitHttpServer) -> GitHubAppServer:
        """A mock that issues tokens for `git`, and speaks HTTPS if `git` does."""
        certificate = self.authority.server() if git.url.startswith("https") else None
        return self.own(GitHubAppServer(git, certificate))

    def gitea(self) -> Gitea:
        return self.own(Gitea(self.authority))

    def registry(self, *, tls: bool = False, authenticated: bool = False) -> DockerRegistry:
        """With `tls`, clients must trust `authority.root`."""
        folder = self.folder("registry")
        return self.own(
            DockerRegistry(folder, self.authority, tls=tls, authenticated=authenticated)
        )

    def blob_redirector(self, registry: Registry) -> BlobRedirector:
        """Give it as `via` to the registry's url_of() and docker_config()."""
        return self.own(BlobRedirector(registry))

    def age_key(self) -> AgeKey:
        return AgeKey(self.folder("sops"))

    def cosign_key(self) -> CosignKey:
        """Needs `scripts/setup --real-controllers`."""
        return CosignKey(self.folder("cosign"))

    def s3(self) -> S3Server:
        """Needs `scripts/setup --real-controllers`."""
        return self.own(S3Server(self.folder("s3")))

    def proxy(
        self, scheme: str = "http", *, authenticated: bool = False, tunnels: bool = True
    ) -> Proxy:
        """`scheme` is "http" or "socks5"."""
        folder = self.folder("proxy")
        return self.own(Proxy(folder, scheme, authenticated=authenticated, tunnels=tunnels))

    def faulty_api(self, cluster: Cluster) -> ApiFaultProxy:
        return self.own(ApiFaultProxy(cluster, self.folder("faults")))

    def faulty_git(self, git: GitHttpServer) -> FaultProxy:
        """Put its `url` in place of `git.url`."""
        return self.own(FaultProxy(git.url, self.authority))

    def faulty_ssh(self, git: GitSshServer) -> SshFaultProxy:
        """Put its `port` in place of `git.port`."""
        return self.own(SshFaultProxy(git.port))

    def faulty_registry(self, registry: Registry) -> FaultProxy:
        """Give it as `via` to the registry's url_of() and docker_config()."""
        return self.own(FaultProxy(registry.url, registry.authority))

    def mirror(self, releases: Path) -> ReleaseMirror:
        return self.own(ReleaseMirror(releases))

    def workspace(self, program: str = "terraform", provider: Path | None = None) -> Workspace:
        """`program` is "terraform" or "tofu"."""
        return self.own(Workspace(self.folder(program), program, provider))
