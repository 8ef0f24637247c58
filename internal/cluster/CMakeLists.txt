flux_module(cluster PUBLIC flux_kube flux_manifests flux_readiness PRIVATE flux_crypto)
