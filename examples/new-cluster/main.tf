# A cluster and its Flux in one apply. The provider's settings are unknown until the cluster
# exists, so the checks that need the cluster run during the apply and not in the plan.
#
# The module creates a local cluster with `kind`. To use any other cluster, replace the module,
# and give the provider that cluster's `host`, `cluster_ca_certificate` and `exec`.

terraform {
  required_providers {
    flux = {
      source = "terraform.local/local/flux"
    }
  }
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

module "cluster" {
  source = "./cluster"
  name   = "production"
}

provider "flux" {
  kubernetes = {
    config_path = module.cluster.kubeconfig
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
}
