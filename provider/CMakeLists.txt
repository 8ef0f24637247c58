flux_module(provider PUBLIC flux_lifecycle flux_oci flux_tf PRIVATE flux_http)

add_executable(terraform-provider-flux main.cc)
target_link_libraries(terraform-provider-flux PRIVATE flux_provider flux_tfserver)
target_compile_definitions(terraform-provider-flux PRIVATE FLUX_VERSION="${PROJECT_VERSION}")
set_target_properties(terraform-provider-flux PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CMAKE_CROSSCOMPILING)
  # Zig links everything but the system's own libraries statically, and drops what is unused.
  target_link_options(terraform-provider-flux PRIVATE -s)
elseif(NOT FLUX_SANITIZE)
  target_link_options(terraform-provider-flux PRIVATE -static LINKER:--gc-sections
                      $<$<CONFIG:Release>:-s>)
  set_target_properties(terraform-provider-flux PROPERTIES
                        CXX_LINKER_LAUNCHER ${PROJECT_SOURCE_DIR}/cmake/link_static.sh)
endif()
