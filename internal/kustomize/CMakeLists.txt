flux_module(kustomize PUBLIC flux_document PRIVATE deps::re2)
