#pragma once

#include <string>
#include <utility>

namespace flux {

// A credential. It cannot be formatted, streamed or converted, so it reaches a log or a message
// only through a call to Reveal(), which is easy to find in review.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string value) : value_(std::move(value)) {}

  const std::string& Reveal() const { return value_; }
  bool empty() const { return value_.empty(); }
  bool operator==(const Secret&) const = default;

 private:
  std::string value_;
};

}  // namespace flux
