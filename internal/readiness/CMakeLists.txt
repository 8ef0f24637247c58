flux_module(readiness PUBLIC flux_base flux_document flux_kube)
