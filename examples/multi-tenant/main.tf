# A cluster that teams share. Flux's multi-tenancy lockdown keeps each team to its own namespace,
# and two shards keep a busy team from delaying the others. Label a team's sources, Kustomizations
# and HelmReleases `sharding.fluxcd.io/key: payments` to move them to that shard.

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

variable "git_url" {
  description = "The repository, such as ssh://git@git.example.com/platform/fleet.git."
  type        = string
}

variable "private_key" {
  description = "An SSH key that may push to the repository."
  type        = string
  sensitive   = true
}

provider "flux" {
  kubernetes = {
    config_path = var.kubeconfig
  }
  git = {
    url = var.git_url
    ssh = {
      private_key = var.private_key
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  repository_files_mode = "digest"

  multitenant = true
  shards      = ["payments", "search"]

  controllers = {
    all = {
      limits = { memory = "2Gi" }
    }
    kustomize-controller-payments = {
      concurrent = 20
    }
  }
}
