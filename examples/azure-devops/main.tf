# Azure DevOps over SSH. The service supports only RSA keys, so the provider and Flux are both
# told to use RSA with SHA-2.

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
  description = "The repository, as ssh://git@ssh.dev.azure.com/v3/ORGANIZATION/PROJECT/REPOSITORY."
  type        = string
}

variable "private_key" {
  description = "An RSA key of a user who may contribute to the repository."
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
      private_key   = var.private_key
      hostkey_algos = ["rsa-sha2-512", "rsa-sha2-256"]
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  repository_files_mode = "digest"
}
