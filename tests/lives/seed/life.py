"""A life that also checks the rules of a seed."""

import base64

from lab.terraform_output import Result
from lives import checks, life
from lives.checks import Rule, require
from lives.expectation import Expectation
from lives.model import ROOT, Installation
from lives.seed.oracle import HELM
from lives.settings import Settings
from lives.steps import Action, Apply, Destroy, GitChange, Manner

_NAME = "flux-system"
_NO_EFFECT = "Some settings have no effect"
PRUNE = "kustomize.toolkit.fluxcd.io/prune"
_NEEDED_TO_SYNC = {
    "Namespace/flux-system",
    "Deployment/flux-system/source-controller",
    "Deployment/flux-system/kustomize-controller",
    "ServiceAccount/flux-system/source-controller",
    "ServiceAccount/flux-system/kustomize-controller",
    "Service/flux-system/source-controller",
    "ClusterRoleBinding/cluster-reconciler-flux-system",
    "GitRepository/flux-system/flux-system",
    ROOT,
}
# The resource's attribute for each setting that a life changes and that the files depend on.
_ATTRIBUTES = {
    "env": "kustomization_spec",
    "timeout": "kustomization_spec",
    "ignore": "git_repository_spec",
    "interval": "interval",
    "log_level": "log_level",
    "workers": "controllers",
    "network_policy": "network_policy",
    "has_helm": "components",
    "extras": "kustomization_override",
}


class Life(life.Life):
    """Has one state."""

    def _act(self, action: Action, expectation: Expectation) -> str:
        cluster = self._cluster_to_stay(action, expectation)
        before = {} if cluster is None else self._read_all_but_secrets(cluster)
        outcome = super()._act(action, expectation)
        if cluster is not None:
            checks.check_unchanged(before, self._read_all_but_secrets(cluster), Rule.GIT_OWNS)
        for number, flux in enumerate(self.model.fluxes):
            if flux:
                self._check_parts(number, flux)
        if isinstance(action, GitChange):
            self._check_no_diff()
        return outcome

    def _cluster_to_stay(self, action: Action, expectation: Expectation) -> int | None:
        """The cluster of an apply that must change none of its Flux's objects."""
        if not isinstance(action, Apply) or expectation.uninstalls is not None:
            return None
        settings = action.settings(self.model.states[action.state].settings)
        flux = self.model.fluxes[settings.cluster]
        is_seeded = self.model.generated_from(settings.place)
        return (
            settings.cluster if flux and is_seeded and flux.live.place == settings.place else None
        )

    def _read_all_but_secrets(self, cluster: int) -> dict[str, object]:
        contents = self._read_contents(cluster)
        return {name: value for name, value in contents.items() if not name.startswith("Secret/")}

    def _check_no_diff(self) -> None:
        """The configuration is written again, since the last one may have been refused."""
        for name, state in self.model.states.items():
            if state.owner is not None:
                self.stage.configure(name, state.settings, state.resource_name, Manner.PLAIN)
                self.stage.empty_plan(name)

    def _check_parts(self, cluster: int, flux: Installation) -> None:
        """Flux has just the optional parts that Git has, and nothing keeps it from pruning them."""
        present = self._present[cluster]
        wanted = dict.fromkeys(HELM, flux.applied.has_helm)
        for name, is_wanted in (wanted | {checks.POLICY: flux.applied.network_policy}).items():
            detail = f"in cluster {cluster}, {name} is {'missing' if is_wanted else 'still there'}"
            require((name in present) == is_wanted, Rule.GIT_OWNS, detail)

        labelled = self.stage.watchers[cluster].labelled(f"{PRUNE}=disabled")
        definitions = {name for name in present if name.startswith("CustomResourceDefinition/")}
        if not flux.applied.has_helm:  # its CRD has then left the files and the root's inventory
            definitions = {name for name in definitions if ".helm." not in name}
        bare = sorted((_NEEDED_TO_SYNC | definitions) - labelled)
        require(not bare, Rule.FEW_LABELS, f"in cluster {cluster}, Flux could prune {bare}")
        policies = {name for name in present if name.startswith("NetworkPolicy/")}
        stuck = sorted((HELM | policies | flux.held) & labelled)
        require(not stuck, Rule.FEW_LABELS, f"in cluster {cluster}, Flux cannot prune {stuck}")

    def _check_success(
        self, action: Apply | Destroy, result: Result, expectation: Expectation, refs: str
    ) -> None:
        super()._check_success(action, result, expectation, refs)
        if expectation.written.branches == self.model.branches:
            require(self.stage.refs() == refs, Rule.GIT_OWNS, "it wrote to Git")
        if isinstance(action, Destroy):
            return
        for attributes in self.stage.workspaces[action.state].resources().values():
            for name in "repository_files", "objects":
                require(attributes[name] == {}, Rule.GIT_OWNS, f"{name} is {attributes[name]}")
        state = self.model.states[action.state]
        settings = action.settings(state.settings)
        if state.owner is not None:
            self._check_warning(state.settings, settings, result)
        self._check_password(settings)

    def _check_warning(self, before: Settings, after: Settings, result: Result) -> None:
        """Each setting that has changed, and that Git does not happen to have, must be named."""
        if not (in_git := self.model.generated_from(after.place)):
            return
        details = "\n".join(w.detail for w in result.warnings if w.summary == _NO_EFFECT)
        named = {line.split()[1] for line in details.splitlines() if line.strip().startswith("- ")}
        for setting, attribute in _ATTRIBUTES.items():
            if getattr(after, setting) not in (getattr(before, setting), getattr(in_git, setting)):
                require(attribute in named, Rule.NAMES_SETTING, f"not {attribute}:\n{result}")

    def _check_password(self, settings: Settings) -> None:
        secret = self.stage.clusters[settings.cluster].api.get("Secret", _NAME, _NAME)
        found = base64.b64decode(secret["data"]["password"]).decode() if secret else None
        is_current = found == self.stage.password(settings)
        require(is_current, Rule.SYNCED, "the source's Secret lacks the configured password")
