terraform {
  required_providers {
    flux = {
      source = "terraform.local/local/flux"
    }
  }
}

provider "flux" {
  kubernetes = {
    config_path    = "~/.kube/config"
    config_context = "production"
  }
  git = {
    url = "ssh://git@git.example.com/platform/fleet.git"
    ssh = {
      private_key = var.private_key
    }
  }
}

variable "private_key" {
  type      = string
  sensitive = true
}
