flux_module(base PUBLIC deps::fmt Threads::Threads
            PRIVATE deps::archive deps::openssl deps::re2 deps::zlib)

if(WIN32)
  target_link_libraries(flux_base PRIVATE ntdll)
  add_library(windows_manifest OBJECT os/windows.rc)
  target_sources(flux_base INTERFACE $<TARGET_OBJECTS:windows_manifest>)
endif()
