# Many clusters from one repository and one provider block, each with a directory of its own.
# Removing an entry uninstalls Flux from that cluster, and leaves its workloads running.

terraform {
  required_providers {
    flux = {
      source = "terraform.local/local/flux"
    }
  }
}

variable "clusters" {
  description = "The clusters, by name. Give one cluster a later Flux version to try it there first."
  type = map(object({
    kubeconfig = string
    context    = optional(string)
    version    = optional(string, "v2.8.8")
  }))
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
  git = {
    url = var.git_url
    ssh = {
      private_key = var.private_key
    }
  }
}

resource "flux_bootstrap_git" "cluster" {
  for_each = var.clusters

  # This attribute is stored in state, so it names a kubeconfig and contains no credential.
  kubernetes = {
    config_path    = each.value.kubeconfig
    config_context = each.value.context
  }

  path                  = "clusters/${each.key}"
  version               = each.value.version
  repository_files_mode = "digest" # keeps the manifests out of plans and state

  # Manifests that the clusters share can use ${cluster_name}.
  kustomization_spec = {
    postBuild = { substitute = { cluster_name = each.key } }
  }
}
