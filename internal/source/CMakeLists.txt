flux_module(source PUBLIC flux_git flux_kustomize flux_manifests PRIVATE flux_http flux_kube flux_oci)
