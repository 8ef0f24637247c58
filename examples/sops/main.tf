# Flux decrypts SOPS files from its first sync, with an age key that reaches neither Git nor
# Terraform's state. The namespace and the key's Secret are created before Flux.

terraform {
  required_version = ">= 1.11"

  required_providers {
    flux = {
      source = "terraform.local/local/flux"
    }
    kubernetes = {
      source  = "hashicorp/kubernetes"
      version = ">= 2.36"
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

provider "kubernetes" {
  config_path = var.kubeconfig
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

resource "kubernetes_namespace_v1" "flux" {
  metadata {
    name = "flux-system"
  }

  lifecycle {
    ignore_changes = [metadata[0].labels] # Flux adds its own labels
  }
}

resource "kubernetes_secret_v1" "age" {
  metadata {
    name      = "sops-age"
    namespace = kubernetes_namespace_v1.flux.id
  }

  data_wo          = { "age.agekey" = var.age_key }
  data_wo_revision = 1 # raise this number to write a new key
}

resource "flux_bootstrap_git" "this" {
  path           = "clusters/production"
  namespace      = kubernetes_namespace_v1.flux.id
  keep_namespace = true

  kustomization_spec = {
    decryption = {
      provider  = "sops"
      secretRef = { name = kubernetes_secret_v1.age.metadata[0].name }
    }
  }
}
