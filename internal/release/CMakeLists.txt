flux_module(release PUBLIC flux_base flux_http)

# The embedded release is other people's work, so it is made here and never committed.
set(FLUX_MANIFESTS_ARCHIVE "" CACHE FILEPATH
    "The manifests.tar.gz of the embedded Flux release. Empty: export it from the flux program")

if(FLUX_MANIFESTS_ARCHIVE)
  file(REAL_PATH ${FLUX_MANIFESTS_ARCHIVE} archive BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
else()
  find_program(FLUX_PROGRAM flux HINTS ${FLUX_DEV_CACHE}/tools/bin)
  if(NOT FLUX_PROGRAM)
    message(FATAL_ERROR "The embedded Flux release needs the flux program or an archive. "
                        "Run scripts/setup, or set FLUX_MANIFESTS_ARCHIVE.")
  endif()
  set(archive ${CMAKE_CURRENT_BINARY_DIR}/manifests.tar.gz)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/export_release.cmake)
  add_custom_command(
    OUTPUT ${archive}
    COMMAND ${CMAKE_COMMAND} -DFLUX_PROGRAM=${FLUX_PROGRAM} -DARCHIVE=${archive} -P ${script}
    DEPENDS ${FLUX_PROGRAM} ${script}
    VERBATIM)
endif()

# The archive becomes a string literal, which the compiler cache can see into.
set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_archive.cc)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/embed_archive.cmake)
add_custom_command(
  OUTPUT ${source}
  COMMAND ${CMAKE_COMMAND} -DARCHIVE=${archive} -DSOURCE=${source} -P ${script}
  DEPENDS ${archive} ${script}
  VERBATIM)
target_sources(flux_release PRIVATE ${source})
