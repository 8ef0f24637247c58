# A repository that Terraform may only read. The provider renders the files, you merge
# them, and the provider installs them with a key that cannot push. For each change:
#
#   terraform apply -target=data.flux_manifests.this
#   terraform output -json files    # maps paths to contents: commit these files, and merge
#   terraform apply
#
# Until the files are merged, the last command names the files that differ and changes nothing.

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
  description = "An SSH key that may read the repository."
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
  url     = var.git_url
  path    = "clusters/production"
  version = "v2.8.8"
}

output "files" {
  description = "The files that the branch must contain."
  value       = data.flux_manifests.this.files
  sensitive   = true # only to keep thousands of lines out of each plan
}

# Any setting that changes the files must be the same here as in the data source.
resource "flux_bootstrap_git" "this" {
  path                  = data.flux_manifests.this.path
  repository_files_mode = "digest"
  version               = data.flux_manifests.this.version
  git_mode              = "read_only"
}
