flux_module(kube PUBLIC flux_base flux_document flux_http PRIVATE deps::yaml_cpp)
