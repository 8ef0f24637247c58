# Flux follows an artifact in a private registry, and decrypts SOPS files from its first sync. The
# cluster has no Git credential, and neither the age key nor the login reaches Terraform's state.
# Push the artifact first, with `flux push artifact`.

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

variable "artifact_url" {
  description = "The OCI repository, with no tag, such as oci://registry.example.com/platform/fleet."
  type        = string
}

variable "registry_login" {
  description = "A login that may pull the artifact."
  type        = object({ username = string, password = string })
  sensitive   = true
  ephemeral   = true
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
}

locals {
  registry_host = split("/", trimprefix(var.artifact_url, "oci://"))[0]
}

resource "flux_install" "this" {
  sync = {
    url         = var.artifact_url
    ref         = { tag = "production" }
    path        = "clusters/production"
    secret_name = "registry-login"

    kustomization_spec = {
      decryption = { provider = "sops", secretRef = { name = "sops-age" } }
      postBuild  = { substituteFrom = [{ kind = "ConfigMap", name = "cluster-vars" }] }
    }
  }

  secrets = {
    registry-login = {
      type = "kubernetes.io/dockerconfigjson"
      data_wo = {
        ".dockerconfigjson" = jsonencode({ auths = { (local.registry_host) = var.registry_login } })
      }
    }
    sops-age = {
      data_wo = { "age.agekey" = var.age_key }
    }
  }

  config_maps = {
    cluster-vars = {
      data = { region = "eu-west-1" }
    }
  }
}
