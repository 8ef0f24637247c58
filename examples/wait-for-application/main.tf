# An apply that ends only when an application is running. The repository must contain a Flux
# Kustomization for the application under clusters/production.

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

variable "application" {
  description = "The name of the application's Kustomization in flux-system."
  type        = string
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
}

# flux_ready also waits for what the Kustomization deploys and depends on, to any depth. Put this
# resource in the depends_on of whatever needs the application, such as a DNS record.
resource "flux_ready" "application" {
  objects = [{
    kind      = "Kustomization"
    namespace = flux_bootstrap_git.this.namespace
    name      = var.application
  }]

  timeouts = {
    create = "10m"
  }
}
