"""The roles in the security guide are enough for a user who has no others."""

import re

import pytest

from lab.install_site import CNI, FLEET
from lab.layouts import namespace
from lab.programs import ROOT
from lab.site import ADDRESS, PATH, config_map

USER = "nobody"

# What the guide's table adds to the roles for `secrets`, `config_maps` and a CNI.
SETUP_RIGHTS = f"""\
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{name: flux-setup}}
rules:
  - {{apiGroups: [""], resources: [secrets], resourceNames: [key], verbs: [get]}}
  - {{apiGroups: [""], resources: [configmaps], verbs: [get, create, patch, delete]}}
  - {{apiGroups: [apps], resources: [daemonsets], verbs: [get, list, create, patch]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: flux-setup}}
roleRef: {{kind: ClusterRole, name: flux-setup}}
subjects: [{{kind: User, name: {USER}}}]
"""


@pytest.fixture
def hold(site):
    """Makes the provider's user one who holds exactly the roles that are named next."""
    guide = (ROOT / "docs/guides/security.md").read_text()
    (roles,) = re.findall(r"```yaml\n(.*?)```", guide, re.DOTALL)
    site.cluster.api.apply_yaml(roles)
    site.kubernetes = {"config_path": site.cluster.kubeconfig_for(USER)}
    site.cluster.audit.clear()

    def bind(*names):
        for name in "flux-apply", "flux-destroy", "flux-plan":
            site.cluster.api.apply(
                {
                    "apiVersion": "rbac.authorization.k8s.io/v1",
                    "kind": "ClusterRoleBinding",
                    "metadata": {"name": name},
                    "roleRef": {"kind": "ClusterRole", "name": name},
                    "subjects": [{"kind": "User", "name": USER}] if name in names else [],
                }
            )

    return bind


def forbidden(site):
    """The provider does without some rights, so success alone would prove too little."""
    return [(r.verb, r.uri) for r in site.cluster.audit.requests(USER) if r.status == 403]


def test_each_step_needs_only_its_roles(site, hold):
    site.repository.commit({f"{PATH}/app.yaml": config_map("app")})
    hold("flux-plan")
    site.configure(components_extra=["image-reflector-controller"])
    assert site.terraform.plan().warnings == []
    assert "may not install Flux" in site.terraform.apply(check=False).error_text
    assert site.cluster.audit.writes(USER) == []

    hold("flux-plan", "flux-apply")
    site.cluster.audit.clear()
    assert site.terraform.apply().warnings == []
    site.apply(log_level="debug", allow_prune=True)
    site.assert_synced()

    hold("flux-plan")
    site.terraform.state_path.unlink()
    site.configure(log_level="debug", timeouts=None)
    site.terraform.import_(ADDRESS, "flux-system")
    assert site.assert_plan_is_empty().warnings == []

    assert forbidden(site) == []
    error = site.terraform.destroy(check=False).error_text
    assert "may not uninstall Flux" in error
    assert site.get("Deployment", "kustomize-controller")

    hold("flux-plan", "flux-destroy")
    site.cluster.audit.clear()
    site.terraform.destroy()
    site.assert_flux_is_gone()
    assert forbidden(site) == []


def test_secrets_and_prerequisites_need_only_the_listed_additions(site, install, hold):
    install.kubernetes = site.kubernetes
    install.cluster.api.apply_yaml(SETUP_RIGHTS)
    install.flux.kubelet.needs_network("cni", "network")
    revision = install.push("v1", FLEET)
    hold("flux-plan", "flux-apply")

    result = install.apply(
        sync=install.sync(),
        secrets={"key": {"data_wo": {"key": "value"}}},
        config_maps={"vars": {"data": {"region": "eu"}}},
        prerequisites=[f"{namespace('network')}---\n{CNI}"],
    )

    assert result.warnings == []
    install.assert_applied(revision)
    hold("flux-plan", "flux-destroy")
    install.terraform.destroy()
    install.assert_flux_is_gone()
    assert forbidden(install) == []


@pytest.mark.stand_in_only
def test_upgrade_that_migrates_stored_objects_needs_no_more(site, hold, mirror):
    hold("flux-plan", "flux-apply")
    site.apply(version="v2.6.4", manifests_path=mirror.url)

    site.apply(version="v2.7.0", manifests_path=mirror.url)

    site.assert_synced()
    assert forbidden(site) == []
