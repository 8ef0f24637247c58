flux_module(manifests PUBLIC flux_base flux_document flux_kustomize flux_release PRIVATE deps::re2)
