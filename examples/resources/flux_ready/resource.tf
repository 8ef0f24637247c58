# Resources that depend on this one run once the ingress Kustomization, and all that it applies,
# is ready.
resource "flux_ready" "ingress" {
  objects = [{ kind = "Kustomization", namespace = "flux-system", name = "ingress" }]

  timeouts = { create = "10m" }
}
