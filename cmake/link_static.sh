#!/usr/bin/env bash
# Runs a static link, without the warnings that have been dealt with. glibc warns that each of these
# functions may load a shared library; PrepareProcess() sees to it that none does, and
# tests/acceptance/test_package.py runs the provider where there is none. Any other warning shows.
set -euo pipefail

handled='dlopen|getaddrinfo|gethostbyname|getpwuid_r|getservbyname|getservbyport_r'
"$@" 2>&1 | sed -E "/: in function .*:\$/N; /warning: Using '($handled)' in statically linked/d"
