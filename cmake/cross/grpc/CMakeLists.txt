# Builds the part of the gRPC in SOURCE that a plugin needs. Service meshes, Android and the c-ares
# resolver are left out, which halves the time.
cmake_minimum_required(VERSION 3.25)
project(plugin-grpc C CXX)

set(gRPC_ABSL_PROVIDER package CACHE STRING "")
foreach(library CARES PROTOBUF RE2 SSL ZLIB)
  set(gRPC_${library}_PROVIDER none CACHE STRING "")
endforeach()
set(gRPC_BUILD_CODEGEN OFF CACHE BOOL "")
include_directories(SYSTEM ${CMAKE_INSTALL_PREFIX}/include)
add_compile_definitions(GRPC_ARES=0 GRPC_NO_BINDER GRPC_NO_RLS GRPC_NO_XDS)
add_compile_options(-Wno-missing-template-arg-list-after-template-kw)
add_subdirectory(${SOURCE} grpc EXCLUDE_FROM_ALL)

set(unused "xds|rbac|/rls/|binder/[a-z_]+/|google_c2p|google_default|upbdefs-generated"
           "upb-generated/(envoy|opencensus|udpa)|src/cpp/client/secure_credentials")
list(JOIN unused "|" unused)
foreach(library grpc grpc++)
  get_target_property(sources ${library} SOURCES)
  list(FILTER sources EXCLUDE REGEX ${unused})
  # gRPC's other files refer to these few.
  if(library STREQUAL grpc)
    list(APPEND sources src/core/ext/upb-generated/xds/data/orca/v3/orca_load_report.upb.c
         src/core/ext/upb-generated/xds/service/orca/v3/orca.upb.c)
  endif()
  set_target_properties(${library} PROPERTIES SOURCES "${sources}")
  target_precompile_headers(${library} PRIVATE
                            $<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/precompiled.h>)
endforeach()

set(libraries grpc++ grpc gpr address_sorting upb)
set_target_properties(${libraries} PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS ${libraries})
install(DIRECTORY ${SOURCE}/include/ TYPE INCLUDE)
