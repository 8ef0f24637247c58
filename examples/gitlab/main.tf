# GitLab over HTTPS. Terraform pushes with an access token, and the cluster gets only a deploy
# token, which cannot push.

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
  description = "The repository, such as https://gitlab.com/example/fleet.git."
  type        = string
}

variable "access_token" {
  description = "A project access token with the write_repository scope, whose role may push to main."
  type        = string
  sensitive   = true
}

variable "deploy_token" {
  description = "A deploy token with the read_repository scope."
  type        = object({ username = string, token = string })
  sensitive   = true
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
    http = {
      username              = "terraform" # GitLab accepts any user name with an access token
      password              = var.access_token
      certificate_authority = var.certificate_authority
    }
    pull = {
      http = {
        username = var.deploy_token.username
        password = var.deploy_token.token
      }
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  repository_files_mode = "digest"
}
