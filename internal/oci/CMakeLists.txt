flux_module(oci PUBLIC flux_base flux_http PRIVATE flux_document deps::openssl deps::re2)
