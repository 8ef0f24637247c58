resource "flux_bootstrap_git" "this" {
  path                  = "clusters/production"
  repository_files_mode = "digest"
  version               = "v2.8.8"
  components_extra      = ["image-reflector-controller", "image-automation-controller"]

  controllers = {
    kustomize-controller = { concurrent = 10 }
  }
}
