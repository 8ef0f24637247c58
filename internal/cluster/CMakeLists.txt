flux_module(cluster PUBLIC flux_kube PRIVATE flux_manifests)
