flux_module(git PUBLIC flux_base flux_crypto
            PRIVATE flux_document flux_http deps::curl deps::git2 deps::re2 deps::ssh2)
