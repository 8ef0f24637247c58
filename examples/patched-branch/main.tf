# The provider commits to main, and a patch makes the cluster sync the release branch, so a
# change reaches the cluster when it is merged there. The apply waits for Flux to sync that branch.
#
# Flux prunes what the synced branch lacks, so the release branch must already contain Flux's files,
# with this patch. Commit the `files` output to that branch before the first apply:
#
#   terraform apply -target=data.flux_manifests.this
#   terraform output -json files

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

variable "private_key" {
  description = "An SSH key that may push to the repository."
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
  }
}

data "flux_manifests" "this" {
  url  = var.git_url
  path = "clusters/production"

  kustomization_override = <<-YAML
    apiVersion: kustomize.config.k8s.io/v1beta1
    kind: Kustomization
    resources:
      - gotk-components.yaml
      - gotk-sync.yaml
    patches:
      - target:
          kind: GitRepository
          name: flux-system
        patch: |
          - op: replace
            path: /spec/ref/branch
            value: release
  YAML
}

output "files" {
  description = "The files that the release branch must contain."
  value       = data.flux_manifests.this.files
  sensitive   = true # only to keep thousands of lines out of each plan
}

resource "flux_bootstrap_git" "this" {
  path                   = data.flux_manifests.this.path
  repository_files_mode  = "digest"
  kustomization_override = data.flux_manifests.this.kustomization_override
}
