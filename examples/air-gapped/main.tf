# A site with no route to the internet. The manifests are embedded in the provider, the images
# come from a private registry, and the registry's login stays out of state.
#
# `terraform plan` shows the images to copy to that registry, in the `images` output.

terraform {
  required_version = ">= 1.11"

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
  description = "The repository, such as https://git.corp.internal/platform/fleet.git."
  type        = string
}

variable "git_login" {
  description = "An account that may push to the repository."
  type        = object({ username = string, password = string })
  sensitive   = true
}

variable "certificate_authority" {
  description = "The Git server's certificate authority, in PEM."
  type        = string
}

variable "registry" {
  description = "Where the images are, such as registry.corp.internal/fluxcd."
  type        = string
}

variable "registry_login" {
  description = "The registry's login, as user:password."
  type        = string
  sensitive   = true
  ephemeral   = true
}

provider "flux" {
  kubernetes = {
    config_path = var.kubeconfig
  }
  git = {
    url = var.git_url
    http = {
      username              = var.git_login.username
      password              = var.git_login.password
      certificate_authority = var.certificate_authority
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  repository_files_mode = "digest"
  embedded_manifests    = true

  registry                        = var.registry
  image_pull_secret               = "registry-login"
  registry_credentials_wo         = var.registry_login
  registry_credentials_wo_version = 1 # raise this number to write a new login
}

data "flux_manifests" "upstream" {
  url                = var.git_url
  embedded_manifests = true
}

output "images" {
  description = "The images to copy to the private registry."
  value       = data.flux_manifests.upstream.images
}
