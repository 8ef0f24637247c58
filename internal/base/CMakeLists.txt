flux_module(base PUBLIC deps::fmt Threads::Threads
            PRIVATE deps::archive deps::openssl deps::re2 deps::zlib)
