# Builds the library in SOURCE, whose own Makefile runs what it builds.
cmake_minimum_required(VERSION 3.25)
project(bzip2 C)

set(sources blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
list(TRANSFORM sources PREPEND ${SOURCE}/)
add_library(bz2 ${sources})
install(TARGETS bz2)
install(FILES ${SOURCE}/bzlib.h TYPE INCLUDE)
