flux_module(base PUBLIC deps::fmt Threads::Threads PRIVATE deps::openssl)
