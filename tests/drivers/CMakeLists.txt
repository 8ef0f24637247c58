# Small programs through which pytest drives a module. Each becomes build/tests/drivers/NAME.
function(flux_driver name)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

flux_driver(http_driver flux_http flux_document)
flux_driver(kube_driver flux_kube)
flux_driver(git_driver flux_git flux_document)
flux_driver(note_provider flux_tfserver)
flux_driver(kustomize_build flux_kustomize)
flux_driver(render_components flux_manifests)
if(WIN32)
  flux_driver(echo_windows flux_base)
  add_dependencies(base_unit_test echo_windows)
endif()

# The provider under a later version number, to upgrade to. Only main.cc is compiled again.
add_executable(next_provider ${PROJECT_SOURCE_DIR}/provider/main.cc)
target_link_libraries(next_provider PRIVATE flux_provider flux_tfserver)
target_link_options(next_provider PRIVATE $<TARGET_PROPERTY:terraform-provider-flux,LINK_OPTIONS>)
get_property(launcher TARGET terraform-provider-flux PROPERTY CXX_LINKER_LAUNCHER)
set_property(TARGET next_provider PROPERTY CXX_LINKER_LAUNCHER ${launcher})
target_compile_definitions(next_provider PRIVATE FLUX_VERSION="999.0.0")
