flux_module(document PUBLIC flux_base PRIVATE deps::rapidjson deps::yaml)
