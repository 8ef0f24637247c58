#pragma once

#include <cstdlib>
#include <string>

namespace flux {

// The variable's value; unset and empty are alike. The provider never changes its environment, so
// this is safe from any thread.
inline std::string GetEnv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace flux
