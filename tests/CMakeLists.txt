# Each folder of unit/ and integration/ is named for a module, and becomes one GoogleTest program:
# build/tests/MODULE_unit_test or build/tests/MODULE_integration_test.
find_package(GTest CONFIG REQUIRED)

# Tests spend their time in the product, so optimising them would only slow the build.
add_compile_options(-O0)

# So input past a limit must be refused within 2 GiB and a minute of CPU time. A sanitizer reserves
# far more address space than that, and counting coverage takes several times as long.
if(NOT FLUX_SANITIZE AND NOT FLUX_COVERAGE AND NOT CMAKE_CROSSCOMPILING)
  set(capped prlimit --data=2147483648 --cpu=60)
endif()

flux_precompiled_header(test_headers <cmake/common_headers.h> <gmock/gmock.h>)
target_link_libraries(test_headers PRIVATE GTest::gmock)

file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
flux_keep_own_system(sources)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC flux_base GTest::gmock)
target_precompile_headers(test_support REUSE_FROM test_headers)

add_custom_target(unit_tests)
foreach(level unit integration)
  file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true ${level}/*)
  foreach(folder IN LISTS folders)
    cmake_path(GET folder FILENAME module)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
    flux_keep_own_system(sources)
    if(sources)
      set(program ${module}_${level}_test)
      add_executable(${program} ${sources})
      target_link_libraries(${program} PRIVATE flux_${module} test_support GTest::gmock_main)
      target_precompile_headers(${program} REUSE_FROM test_headers)
      # pytest runs the integration programs, since they need the lab's servers.
      if(level STREQUAL unit)
        add_test(NAME ${module} COMMAND ${capped} ${CMAKE_CROSSCOMPILING_EMULATOR}
                 $<TARGET_FILE:${program}> --gtest_brief=1)
        add_dependencies(unit_tests ${program})
      endif()
    endif()
  endforeach()
endforeach()

add_subdirectory(drivers)
# The fuzz targets use files that only Linux has.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(fuzz)
endif()
