# cmake -DFLUX_PROGRAM=flux -DARCHIVE=out.tar.gz -P export_release.cmake
# Takes the program's own export apart into the files of a release. The namespace, labels and
# arguments that the export added can stay, since rendering sets each of them again.
cmake_minimum_required(VERSION 3.25)

execute_process(
  COMMAND ${FLUX_PROGRAM} install --export --registry=fluxcd --namespace=flux-system
          --components-extra=image-reflector-controller,image-automation-controller,source-watcher
  OUTPUT_VARIABLE rest
  COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "        - --feature-gates=ExternalArtifact=true\n" "" rest "${rest}")

set(directory ${ARCHIVE}.files)
file(REMOVE_RECURSE ${directory})

string(APPEND rest "---\n")
while(NOT rest STREQUAL "")
  string(FIND "${rest}" "\n---\n" end)
  string(SUBSTRING "${rest}" 0 ${end} object)
  math(EXPR end "${end} + 5")
  string(SUBSTRING "${rest}" ${end} -1 rest)

  if(object MATCHES "\nkind: Namespace\n")
    continue()
  elseif(object MATCHES "\n    app.kubernetes.io/component: ([a-z-]+)\n")
    set(name ${CMAKE_MATCH_1})
  elseif(object MATCHES "\nkind: NetworkPolicy\n")
    set(name policies)
  else()
    set(name rbac)
    string(REGEX REPLACE "(\n  name: [a-z-]+)-flux-system" "\\1" object "${object}")
  endif()
  file(APPEND ${directory}/${name}.yaml "---\n${object}\n")
endwhile()

# A fixed date keeps the build reproducible.
file(GLOB files RELATIVE ${directory} ${directory}/*.yaml)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env SOURCE_DATE_EPOCH=0
          ${CMAKE_COMMAND} -E tar czf ${ARCHIVE} --format=gnutar "--mtime=2000-01-01 UTC" ${files}
  WORKING_DIRECTORY ${directory}
  COMMAND_ERROR_IS_FATAL ANY)
