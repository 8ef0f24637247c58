flux_module(checks PUBLIC flux_forecast PRIVATE deps::re2)
