"""A working directory for the real Terraform or OpenTofu."""

import json
import os
import platform
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any

from lab import hcl
from lab.processes import Process
from lab.programs import built
from lab.terraform_output import Result

PROVIDER_ADDRESS = "terraform.local/local/flux"
# Terraform ignores how a provider ends, so a sanitizer's report goes to a file with this prefix.
_SANITIZER_REPORT = "sanitizer"


class Command:
    """A command that is running in the background."""

    def __init__(self, process: Process, error_log: Path) -> None:
        self.process = process
        self._error_log = error_log

    def interrupt(self) -> None:
        """Presses Ctrl-C."""
        self.process.interrupt()

    def wait(self, *, check: bool = True, timeout: float = 300) -> Result:
        try:
            exit_code = self.process.wait(timeout)
        finally:
            self.process.close()
        result = Result(exit_code, self.process.output(), self._error_log.read_text())
        reports = self._error_log.parent.glob(f"{_SANITIZER_REPORT}.*")
        assert not (report := "".join(path.read_text() for path in reports)), report
        assert exit_code == 0 or not check, f"{self.process.name} failed:\n{result}"
        return result


class Workspace:
    """Has its own HOME, cache and TMPDIR, and inherits no setting; add any to `env`.

    The provider comes through dev_overrides, which needs no init(), unless use_mirror() is called.
    A command that fails raises, unless it is given check=False.
    """

    def __init__(
        self, directory: Path, program: str = "terraform", provider: Path | None = None
    ) -> None:
        self.program = program
        self.directory = directory / "work"
        self.home = directory / "home"
        self.cache = self.home / ".cache"
        self._private = directory
        self._commands: list[Command] = []
        self.directory.mkdir(parents=True)
        self.home.mkdir()
        self.tmp = Path(tempfile.mkdtemp(prefix="tf-"))  # short, since it holds a socket
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "TF_CLI_CONFIG_FILE": str(directory / "cli.tfrc"),
            "TF_IN_AUTOMATION": "1",
            "TF_INPUT": "0",
            "CHECKPOINT_DISABLE": "1",
            "GOGC": "400",
        }
        for options in "ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS":
            self.env[options] = f"{os.getenv(options, '')}:log_path={directory / _SANITIZER_REPORT}"
        self.use_provider(provider or built("terraform-provider-flux"))

    def close(self) -> None:
        for command in self._commands:
            command.process.close()
        shutil.rmtree(self.tmp, ignore_errors=True)

    def use_provider(self, provider: Path, address: str = PROVIDER_ADDRESS) -> None:
        """Switches to that program, whatever its name is, keeping the state."""
        folder = self._link(provider, self._private / "override")
        self._install(address, f"dev_overrides {{\n{hcl.value(address)} = {hcl.value(folder)}\n}}")

    def use_command_as_provider(self, *command: str | Path) -> None:
        wrapper = self.tmp / "wrapper"
        wrapper.write_text(f"#!/bin/sh\nexec {shlex.join(map(str, command))}\n")
        wrapper.chmod(0o755)
        self.use_provider(wrapper)

    def use_registry(self, address: str, authority: Path) -> None:
        """Lets init() ask that provider's own registry, and no other."""
        self._install(address, hcl.block("direct", include=[address]))
        self.env["SSL_CERT_FILE"] = str(authority)

    def use_mirror(
        self, provider: Path | None = None, address: str = PROVIDER_ADDRESS, version: str = "1.0.0"
    ) -> None:
        """Offers the provider in a filesystem mirror, as users install it. Call init() next."""
        machine = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
        folder = self._private / "mirror" / address / version / f"linux_{machine}"
        self._link(provider or built("terraform-provider-flux"), folder)
        self._install(address)

    def write(self, text: str, name: str = "main.tf") -> Path:
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *args: str) -> Command:
        """Any command, in the background."""
        log = self._private / f"{len(self._commands)}-{args[0]}.out"
        errors = log.with_suffix(".err")
        process = Process(
            [self.program, *args], log, error_log=errors, cwd=self.directory, env=self.env
        )
        self._commands.append(Command(process, errors))
        return self._commands[-1]

    def start_apply(self, *args: str) -> Command:
        return self.start("apply", "-json", "-auto-approve", *args)

    def run(self, *args: str, check: bool = True) -> Result:
        return self.start(*args).wait(check=check)

    def init(self, *args: str, check: bool = True) -> Result:
        return self.run("init", "-no-color", *args, check=check)

    def validate(self, *, check: bool = True) -> Result:
        return self.run("validate", "-json", check=check)

    def plan(self, *args: str, check: bool = True, show: bool = False) -> Result:
        """Saves the plan as "tfplan". `show` also fills Result.plan, with one more command."""
        result = self.run("plan", "-json", "-out=tfplan", *args, check=check)
        if show:
            result.plan = self.show("tfplan")
        return result

    def apply(self, *args: str, check: bool = True) -> Result:
        return self.start_apply(*args).wait(check=check)

    def destroy(self, *args: str, check: bool = True) -> Result:
        return self.apply("-destroy", *args, check=check)

    def import_(self, address: str, import_id: str, *, check: bool = True) -> Result:
        return self.run("import", "-no-color", address, import_id, check=check)

    def show(self, *args: str) -> dict[str, Any]:
        return dict(json.loads(self.run("show", "-json", *args).stdout))

    @property
    def state_path(self) -> Path:
        return self.directory / "terraform.tfstate"

    def state(self) -> dict[str, Any]:
        """The state file, parsed; empty if there is none."""
        text = self.state_path.read_text() if self.state_path.exists() else ""
        return dict(json.loads(text or "{}"))

    def resources(self) -> dict[str, dict[str, Any]]:
        """Address to attributes, for everything in the state."""
        return {
            _address(resource, instance): instance["attributes"]
            for resource in self.state().get("resources", [])
            for instance in resource["instances"]
        }

    def outputs(self) -> dict[str, Any]:
        return {name: entry["value"] for name, entry in self.state().get("outputs", {}).items()}

    def _link(self, provider: Path, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        link = folder / "terraform-provider-flux"
        link.unlink(missing_ok=True)
        link.symlink_to(provider)
        return folder

    def _install(self, address: str, method: str = "") -> None:
        # The mirror is the only other source, so no command ever asks a public registry.
        (self._private / "mirror").mkdir(exist_ok=True)
        mirror = hcl.block("filesystem_mirror", path=self._private / "mirror")
        settings = f"provider_installation {{\n{method}\n{mirror}}}\n"
        Path(self.env["TF_CLI_CONFIG_FILE"]).write_text(settings)
        required = hcl.block("required_providers", flux={"source": address})
        self.write(f"terraform {{\n{required}}}\n", "versions.tf")


def _address(resource: dict[str, Any], instance: dict[str, Any]) -> str:
    mode = "data" if resource["mode"] == "data" else None
    parts = (resource.get("module"), mode, resource["type"], resource["name"])
    index = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
    return ".".join(filter(None, parts)) + index
