flux_module(http PUBLIC flux_base PRIVATE flux_crypto deps::curl deps::openssl)
target_compile_definitions(flux_http PRIVATE FLUX_USER_AGENT="${PROJECT_NAME}/${PROJECT_VERSION}")
