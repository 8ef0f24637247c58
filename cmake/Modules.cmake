# flux_precompiled_header(NAME HEADER...)
# Makes the target NAME, which precompiles the headers with the calling folder's flags. Write each
# header as <path>, since an absolute path would keep checkouts from sharing ccache's results.
function(flux_precompiled_header name)
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE deps::fmt)
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

flux_precompiled_header(common_headers <cmake/common_headers.h>)

# flux_keep_own_system(LIST)
# Takes out of a list of sources those that are named for another system, as files_windows.cc is.
function(flux_keep_own_system list)
  if(WIN32)
    set(others "posix|linux|darwin")
  elseif(APPLE)
    set(others "linux|windows")
  else()
    set(others "darwin|windows")
  endif()
  list(FILTER ${list} EXCLUDE REGEX "_(${others})(_test)?\\.cc$")
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# flux_module(NAME [PUBLIC target...] [PRIVATE target...])
# Makes the library flux_NAME from every .cc file in and below the calling folder, but main.cc.
function(flux_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  flux_keep_own_system(sources)
  add_library(flux_${name} STATIC ${sources})
  target_include_directories(flux_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(flux_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_precompile_headers(flux_${name} REUSE_FROM common_headers)
endfunction()
