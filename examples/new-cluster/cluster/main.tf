# A local cluster, made by the `kind` program, which must be on PATH.

variable "name" {
  description = "The cluster's name."
  type        = string
}

resource "terraform_data" "cluster" {
  triggers_replace = var.name

  input = {
    name       = var.name
    kubeconfig = "${path.root}/${var.name}.kubeconfig"
  }

  provisioner "local-exec" {
    command     = "kind create cluster --name \"$name\" --kubeconfig \"$kubeconfig\" --wait 5m"
    environment = self.input
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "kind delete cluster --name \"$name\" --kubeconfig \"$kubeconfig\""
    environment = self.input
  }
}

output "kubeconfig" {
  description = "The path of the cluster's kubeconfig, which is unknown until the cluster exists."
  value       = terraform_data.cluster.output.kubeconfig
}
