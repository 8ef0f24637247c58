flux_module(manifests PUBLIC flux_base flux_document flux_release PRIVATE flux_kustomize deps::re2)
