# Language level, warnings, sanitizers, coverage and the compiler cache.

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS ON) # TRY is a statement expression
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Option structs are filled with designated initialisers that leave the defaults alone.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wnon-virtual-dtor
                    -ffunction-sections -fdata-sections -fstack-protector-strong)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(CMAKE_CROSSCOMPILING)
  # Zig turns off assert() and libc++'s bounds checks when it optimises.
  add_compile_options(-UNDEBUG -U_LIBCPP_HARDENING_MODE
                      -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_EXTENSIVE)
endif()
if(APPLE)
  # The headers are those of a newer macOS than the oldest that we support.
  add_compile_options(-Werror=unguarded-availability-new)
elseif(WIN32)
  add_compile_definitions(NOGDI NOMINMAX WIN32_LEAN_AND_MEAN)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 sees an overlapping copy in "literal" + std::string at -O2 (GCC bug 105329).
  set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} -Wno-restrict")
endif()

if(FLUX_SANITIZE)
  add_compile_options(-fsanitize=${FLUX_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FLUX_SANITIZE})
endif()

if(FLUX_COVERAGE)
  add_compile_options(--coverage -fprofile-update=atomic)
  add_link_options(--coverage)
endif()

# Clang rejects a cached precompiled header once the times of its source files have changed. A
# cross-build is rare enough to go without the cache instead.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_CROSSCOMPILING)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT CMAKE_CROSSCOMPILING)
  set(CMAKE_CXX_COMPILER_LAUNCHER env
      # Every checkout shares the same cached objects.
      CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      # Without these, ccache stores nothing that uses a precompiled header.
      CCACHE_SLOPPINESS=pch_defines,time_macros
      # A miss does not run the preprocessor a second time.
      CCACHE_DEPEND=1
      ${CCACHE})
endif()
