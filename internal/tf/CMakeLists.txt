flux_module(tf PUBLIC flux_base flux_document PRIVATE deps::msgpack deps::re2 deps::utf8proc)
