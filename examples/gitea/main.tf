# Gitea over SSH, with pinned host keys and two deploy keys. The key that can push never enters
# the cluster.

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

variable "push_key" {
  description = "The private half of a deploy key with write access."
  type        = string
  sensitive   = true
}

variable "pull_key" {
  description = "The private half of a read-only deploy key."
  type        = string
  sensitive   = true
}

variable "known_hosts" {
  description = "The server's host keys, as ssh-keyscan prints them."
  type        = string
}

provider "flux" {
  kubernetes = {
    config_path = var.kubeconfig
  }
  git = {
    url = var.git_url
    ssh = {
      private_key = var.push_key
      known_hosts = var.known_hosts
    }
    pull = {
      ssh = {
        private_key = var.pull_key
      }
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  repository_files_mode = "digest"
}
