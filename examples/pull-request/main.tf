# A protected branch on Gitea or Forgejo. Each apply opens a pull request, and goes on once the
# request is merged. If the apply times out first, apply again after the merge.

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

variable "api_url" {
  description = "The host's API, such as https://git.example.com/api/v1."
  type        = string
}

variable "private_key" {
  description = "A deploy key that may push to branches other than the protected one."
  type        = string
  sensitive   = true
}

variable "token" {
  description = "A token that may write the repository's pull requests and issues."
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
    pull_request = {
      host    = "gitea"
      api_url = var.api_url
      token   = var.token
      labels  = ["flux"]
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  git_mode              = "pull_request"
  repository_files_mode = "digest"
}
