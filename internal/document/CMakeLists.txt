flux_module(document PUBLIC flux_base PRIVATE deps::rapidjson deps::re2 deps::yaml)
