# Builds only the lite runtime of the protobuf in SOURCE.
cmake_minimum_required(VERSION 3.25)
project(protobuf-lite C CXX)

set(protobuf_BUILD_PROTOC_BINARIES OFF CACHE BOOL "")
set(protobuf_BUILD_TESTS OFF CACHE BOOL "")
set(protobuf_INSTALL OFF CACHE BOOL "")
set(protobuf_WITH_ZLIB OFF CACHE BOOL "")
add_subdirectory(${SOURCE} protobuf EXCLUDE_FROM_ALL)

set_target_properties(libprotobuf-lite PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS libprotobuf-lite)
install(DIRECTORY ${SOURCE}/src/google TYPE INCLUDE FILES_MATCHING REGEX "\\.(h|inc)$")
