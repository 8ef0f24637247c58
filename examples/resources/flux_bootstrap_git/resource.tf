resource "flux_bootstrap_git" "this" {
  path             = "clusters/production"
  version          = "v2.8.8"
  components_extra = ["image-reflector-controller", "image-automation-controller"]

  controllers = {
    kustomize-controller = { concurrent = 10 }
  }
}
