flux_module(crypto PUBLIC flux_base PRIVATE deps::openssl deps::rnp deps::ssh2)
