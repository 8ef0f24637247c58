flux_module(kube PUBLIC flux_base flux_document)
