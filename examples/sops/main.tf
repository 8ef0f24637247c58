# Flux decrypts SOPS files from its first sync, with an age key that reaches neither Git nor
# Terraform's state. To rotate the key, change the variable and apply.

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
  description = "The repository, such as ssh://git@git.example.com/platform/fleet.git."
  type        = string
}

variable "private_key" {
  description = "An SSH key that may push to the repository."
  type        = string
  sensitive   = true
}

variable "age_key" {
  description = "The private key, as age-keygen writes it."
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
    ssh = {
      private_key = var.private_key
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  repository_files_mode = "digest"

  secrets = {
    sops-age = {
      data_wo = { "age.agekey" = var.age_key }
    }
  }

  kustomization_spec = {
    decryption = { provider = "sops", secretRef = { name = "sops-age" } }
  }
}
