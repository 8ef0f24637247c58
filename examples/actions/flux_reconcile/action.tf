# terraform apply -invoke=action.flux_reconcile.cluster
action "flux_reconcile" "cluster" {
  config {
    objects = [{ kind = "Kustomization", namespace = "flux-system", name = "flux-system" }]
    timeout = "10m"
  }
}
