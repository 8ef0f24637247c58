# What scripts/demo applies: Flux over SSH, with one patch.

terraform {
  required_providers {
    flux = {
      source = "terraform.local/local/flux"
    }
  }
}

variable "kubeconfig" {
  type = string
}

variable "git_url" {
  type = string
}

variable "ssh_private_key" {
  type      = string
  sensitive = true
}

provider "flux" {
  kubernetes = {
    config_path = var.kubeconfig
  }
  git = {
    url = var.git_url
    ssh = {
      username    = "git"
      private_key = var.ssh_private_key
    }
  }
}

resource "flux_bootstrap_git" "this" {
  path                  = "clusters/demo"
  repository_files_mode = "digest"

  kustomization_override = <<-EOT
    apiVersion: kustomize.config.k8s.io/v1beta1
    kind: Kustomization
    resources:
      - gotk-components.yaml
      - gotk-sync.yaml
    patches:
      - target:
          kind: Deployment
          name: kustomize-controller
        patch: |
          - op: add
            path: /spec/template/spec/containers/0/args/-
            value: --concurrent=10
  EOT
}
