# Each folder of unit/ and integration/ is named for a module, and becomes one GoogleTest program:
# build/tests/MODULE_unit_test or build/tests/MODULE_integration_test.
find_package(GTest CONFIG REQUIRED)

# Tests spend their time in the product, so optimising them would only slow the build.
add_compile_options(-O0)

foreach(level unit integration)
  file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true ${level}/*)
  foreach(folder IN LISTS folders)
    cmake_path(GET folder FILENAME module)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
    if(sources)
      set(program ${module}_${level}_test)
      add_executable(${program} ${sources})
      target_link_libraries(${program} PRIVATE flux_${module} GTest::gmock_main)
      # pytest runs the integration programs, since they need the lab's servers.
      if(level STREQUAL unit)
        add_test(NAME ${module} COMMAND ${program} --gtest_brief=1)
      endif()
    endif()
  endforeach()
endforeach()

add_subdirectory(drivers)
