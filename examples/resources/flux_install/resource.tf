resource "flux_install" "this" {
  version = "v2.8.8"

  sync = {
    url  = "oci://registry.example.com/platform/fleet"
    ref  = { tag = "production" }
    path = "clusters/production"
  }
}
