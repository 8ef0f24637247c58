# Small programs through which pytest drives a module. Each becomes build/tests/drivers/NAME.
function(flux_driver name)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

flux_driver(note_provider flux_tfserver)
flux_driver(kustomize_build flux_kustomize)
