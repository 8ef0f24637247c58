#pragma once

#include <string>
#include <vector>

namespace flux::readiness {

// Something that the user should know, and that stops nothing.
struct Warning {
  std::string summary;
  std::string detail;
};

using Warnings = std::vector<Warning>;

}  // namespace flux::readiness
