// Which repository and ref a GitRepository object names. Nothing here contacts a server.
#pragma once

#include <cstdint>
#include <string>

#include "internal/document/node.h"

namespace flux::source {

// A GitRepository's spec.ref, reduced to the one field that source-controller obeys.
struct RefChoice {
  enum class Kind : uint8_t { kBranch, kTag, kSemver, kName, kCommit };

  static RefChoice Of(const document::Node& source);
  // For messages: `branch "development"`.
  std::string ToString() const;
  // "refs/heads/development". For a commit or a range of versions, this is just `value`.
  std::string FullName() const;
  bool IsBranch(std::string_view branch) const;
  bool operator==(const RefChoice&) const = default;

  Kind kind = Kind::kBranch;
  std::string value;
};

// Whether two GitRepositories fetch the same ref from the same URL.
bool FollowSameRef(const document::Node& source, const document::Node& other);

// The host and the path of an address, which a repository's HTTPS and SSH addresses have in common.
std::string RepositoryKey(std::string_view address);

}  // namespace flux::source
