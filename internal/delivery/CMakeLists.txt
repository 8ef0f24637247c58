flux_module(delivery PUBLIC flux_forecast flux_source PRIVATE flux_checks)
