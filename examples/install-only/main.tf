# Flux's controllers are installed, and sync nothing until someone creates a source and a
# Kustomization or a HelmRelease. The controllers may run on nodes that are tainted for add-ons.

terraform {
  required_providers {
    flux = {
      source = "terraform.local/local/flux"
    }
  }
}

variable "kubeconfig" {
  description = "The path of the cluster's kubeconfig."
  type        = string
}

provider "flux" {
  kubernetes = {
    config_path = var.kubeconfig
  }
}

resource "flux_install" "this" {
  components = ["source-controller", "kustomize-controller", "helm-controller"]

  controllers = {
    all = {
      tolerations = [{ key = "CriticalAddonsOnly", operator = "Exists", effect = "NoSchedule" }]
    }
  }
}
