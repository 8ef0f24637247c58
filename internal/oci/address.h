// The name of a repository in an OCI registry.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/result.h"

namespace flux::oci {

struct Address {
  std::string host;        // with its port, if it has one: "ghcr.io", "[::1]:5000"
  std::string repository;  // "org/app"

  // "oci://host/repository".
  std::string ToString() const;

  bool operator==(const Address&) const = default;
};

inline constexpr std::string_view kDockerHub = "index.docker.io";

// Reads oci://host[:port]/repository as Flux does. "docker.io" means kDockerHub, and so does a
// first segment with no dot or colon, which then belongs to the repository. A repository of one
// segment there is in "library/". kInvalid names the cause, and never quotes credentials.
Result<Address> ParseAddress(std::string_view url);

}  // namespace flux::oci
