// How a registry asks for a login: the WWW-Authenticate header of a 401.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace flux::oci {

struct Challenge {
  enum class Scheme : uint8_t { kBasic, kBearer };

  Scheme scheme = Scheme::kBasic;
  std::string realm;  // for Bearer, the URL of the token service
  std::string service;
  std::string scope;

  bool operator==(const Challenge&) const = default;
};

// The first Basic or Bearer challenge in a header's value, if it has one.
std::optional<Challenge> ParseChallenge(std::string_view header);

}  // namespace flux::oci
