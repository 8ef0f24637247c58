# GitHub or GitHub Enterprise Server, as a GitHub App that may read and write the repository's
# contents. The provider and Flux each turn the App's key into short-lived tokens.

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
  description = "The repository, such as https://github.com/example/fleet.git."
  type        = string
}

variable "app_id" {
  description = "The App's ID."
  type        = string
}

variable "installation_id" {
  description = "The ID of the App's installation on the repository's owner."
  type        = string
}

variable "private_key" {
  description = "The App's private key, in PEM."
  type        = string
  sensitive   = true
}

variable "api_url" {
  description = "For GitHub Enterprise Server, such as https://github.example.com/api/v3."
  type        = string
  default     = null
}

variable "certificate_authority" {
  description = "For a server with a private certificate authority, in PEM."
  type        = string
  default     = null
}

provider "flux" {
  kubernetes = {
    config_path = var.kubeconfig
  }
  git = {
    url = var.git_url
    github_app = {
      app_id          = var.app_id
      installation_id = var.installation_id
      private_key     = var.private_key
      base_url        = var.api_url
    }
    http = {
      certificate_authority = var.certificate_authority
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  repository_files_mode = "digest"
}
