# Builds the library in SOURCE, which has only a Makefile for the machine that it runs on.
cmake_minimum_required(VERSION 3.25)
project(http-parser C)

add_library(http_parser ${SOURCE}/http_parser.c)
install(TARGETS http_parser)
install(FILES ${SOURCE}/http_parser.h TYPE INCLUDE)
