cmake_minimum_required(VERSION 3.25)

file(STRINGS VERSION version LIMIT_COUNT 1)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)
project(terraform-provider-flux VERSION ${version} LANGUAGES C CXX)

set(FLUX_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize. They need a dynamic link")
option(FLUX_COVERAGE "Count the lines and branches that run, for scripts/coverage" OFF)
option(BUILD_TESTING "Build the tests" ON)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

file(GLOB modules CONFIGURE_DEPENDS internal/*/CMakeLists.txt provider/CMakeLists.txt)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
