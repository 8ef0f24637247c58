flux_module(base PUBLIC deps::fmt Threads::Threads
            PRIVATE deps::archive deps::openssl deps::re2 deps::zlib)

if(WIN32)
  target_link_libraries(flux_base PRIVATE ntdll)
  target_link_options(flux_base INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/os/windows.manifest)
endif()
