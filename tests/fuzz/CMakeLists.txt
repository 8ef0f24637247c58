# Each target is a function in targets/ with a folder in seeds/. The fuzz preset links each to
# libFuzzer as build/fuzz/tests/fuzz/NAME_fuzzer. Other presets put them all in property_test.

# flux_fuzz_target(NAME FUNCTION library...)
function(flux_fuzz_target name function)
  add_library(fuzz_${name} OBJECT targets/${name}.cc)
  target_link_libraries(fuzz_${name} PUBLIC ${ARGN})
  if(FLUX_SANITIZE MATCHES fuzzer)
    file(CONFIGURE OUTPUT ${name}_entry.cc CONTENT [[
#include "tests/fuzz/targets.h"
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  flux::fuzz::${function}({data, size});
  return 0;
}
]])
    add_executable(${name}_fuzzer ${CMAKE_CURRENT_BINARY_DIR}/${name}_entry.cc)
    target_link_libraries(${name}_fuzzer PRIVATE fuzz_${name} -fsanitize=fuzzer)
  else()
    target_link_libraries(property_test PRIVATE fuzz_${name})
  endif()
endfunction()

if(FLUX_SANITIZE MATCHES fuzzer)
  # RapidJSON 1.1 adds an offset to a null pointer, to see whether its empty stack must grow.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/internal/document/json.cc
    TARGET_DIRECTORY flux_document PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
else()
  add_executable(property_test property_test.cc)
  add_dependencies(unit_tests property_test)
  add_test(NAME properties COMMAND property_test ${CMAKE_CURRENT_SOURCE_DIR}/seeds)
endif()

flux_fuzz_target(archive Archive flux_release deps::zlib)
flux_fuzz_target(document Document flux_document)
flux_fuzz_target(duration Durations flux_base)
flux_fuzz_target(git_reply GitReply flux_git)
flux_fuzz_target(keys Keys flux_crypto)
flux_fuzz_target(kubeconfig Kubeconfig flux_kube)
flux_fuzz_target(kustomization Kustomization flux_kustomize)
flux_fuzz_target(msgpack Msgpack flux_tf)
flux_fuzz_target(oci_layer OciLayer flux_oci deps::zlib)
flux_fuzz_target(oci_text OciText flux_oci)
flux_fuzz_target(selector Selector flux_kustomize)
flux_fuzz_target(url Urls flux_git flux_http)
