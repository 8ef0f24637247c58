#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "internal/base/result.h"

namespace flux::release {

// A Flux or Kubernetes version, ordered as Semantic Versioning orders them.
struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;
  std::string prerelease;  // without its hyphen

  // "v2.8.8" or "v2.9.0-rc.1".
  std::string ToString() const;

  bool operator==(const Version&) const = default;
  std::strong_ordering operator<=>(const Version& other) const;
};

// Reads "v2.8.8" or "v2.9.0-rc.1", and drops build metadata such as "+k3s1". The result's
// ToString() is safe in a URL and in a file name.
Result<Version> ParseVersion(std::string_view text);

// The release inside the provider.
Version EmbeddedVersion();
// The newest release whose fields, feature gates and APIs the provider knows.
Version NewestKnownVersion();

}  // namespace flux::release
