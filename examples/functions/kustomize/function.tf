locals {
  manifests = "${path.module}/manifests"
  files     = { for name in fileset(local.manifests, "**") : name => file("${local.manifests}/${name}") }
}

output "production" {
  value = provider::flux::kustomize(local.files, "overlays/production")
}
