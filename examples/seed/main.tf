# Terraform for the first day and for disaster recovery. Flux's files are committed once, and a bot
# upgrades them in Git from then on. A new cluster gets whatever Git holds.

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
  description = "An SSH key for the repository. Only the first apply pushes with it."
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
  path     = "clusters/production"
  git_mode = "seed"
}
