// Prints each argument on a line, and then copies its input.
#include <iostream>
#include <span>

#include "internal/base/os/process.h"

int main(int argc, char** argv) {
  flux::os::PrepareProcess();
  for (const char* argument : std::span(argv + 1, argv + argc)) std::cout << argument << '\n';
  for (char c = 0; std::cin.get(c);) std::cout << c;
}
