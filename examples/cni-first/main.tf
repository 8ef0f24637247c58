# In a cluster with no pod network, Flux's pods cannot start. The provider creates the CNI, waits
# until it is ready, and then installs Flux. The provider never updates the CNI, so put the same
# manifests in the artifact, and let Flux upgrade them.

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

variable "artifact_url" {
  description = "The OCI repository, with no tag, such as oci://registry.example.com/platform/fleet."
  type        = string
}

variable "cni_manifests" {
  description = "The path of a YAML file with the CNI's objects, such as the output of helm template."
  type        = string
}

provider "flux" {
  kubernetes = {
    config_path = var.kubeconfig
  }
}

resource "flux_install" "this" {
  prerequisites = [file(var.cni_manifests)]

  sync = {
    url  = var.artifact_url
    ref  = { tag = "production" }
    path = "clusters/production"
  }
}
