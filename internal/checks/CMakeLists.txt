flux_module(checks PUBLIC flux_cluster flux_forecast PRIVATE flux_manifests flux_readiness deps::re2)
