# GitHub, with a deploy key that Terraform creates and registers. The GitHub provider reads
# GITHUB_TOKEN. tls_private_key keeps the key in state; the flux provider does not.

terraform {
  required_providers {
    flux = {
      source = "terraform.local/local/flux"
    }
    github = {
      source  = "integrations/github"
      version = ">= 5.45"
    }
    tls = {
      source  = "hashicorp/tls"
      version = ">= 4.0"
    }
  }
}

variable "kubeconfig" {
  description = "The path of the cluster's kubeconfig."
  type        = string
}

variable "owner" {
  description = "The user or organization that owns the repository."
  type        = string
}

variable "repository" {
  description = "The name of an existing repository."
  type        = string
}

provider "github" {
  owner = var.owner
}

resource "tls_private_key" "flux" {
  algorithm = "ED25519"
}

resource "github_repository_deploy_key" "flux" {
  title      = "Flux"
  repository = var.repository
  key        = tls_private_key.flux.public_key_openssh
  read_only  = false
}

provider "flux" {
  kubernetes = {
    config_path = var.kubeconfig
  }
  git = {
    url = "ssh://git@github.com/${var.owner}/${var.repository}.git"
    ssh = {
      private_key = tls_private_key.flux.private_key_openssh
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  repository_files_mode = "digest"

  # The key must be registered before the first push, and stay until the destroy has pushed.
  depends_on = [github_repository_deploy_key.flux]
}
