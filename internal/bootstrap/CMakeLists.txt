flux_module(bootstrap
  PUBLIC flux_checks flux_cluster flux_forecast flux_git flux_kube flux_kustomize flux_manifests
         flux_readiness flux_release
  PRIVATE flux_crypto flux_http)
