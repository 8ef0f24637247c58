#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace flux {

// Something that the user should know, and that does not stop the operation.
struct Warning {
  std::string summary;
  std::string detail;

  bool operator==(const Warning&) const = default;
};

using Warnings = std::vector<Warning>;

// Collects the warnings of one operation, so that they reach the user even if it then fails. A
// check may run twice, as after a lost race, so a repeated warning is dropped. Not thread-safe.
class WarningLog {
 public:
  void Add(std::string summary, std::string detail) {
    Warning warning{std::move(summary), std::move(detail)};
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
  }
  void Add(Warnings more) {
    for (Warning& warning : more) Add(std::move(warning.summary), std::move(warning.detail));
  }

  const Warnings& all() const { return warnings_; }

 private:
  Warnings warnings_;
};

}  // namespace flux
