data "flux_manifests" "this" {
  url  = "ssh://git@git.example.com/platform/fleet.git"
  path = "clusters/production"
}

output "images" {
  value = data.flux_manifests.this.images
}
