// Which repository and ref a source object names. Nothing here contacts a server.
#pragma once

#include <cstdint>
#include <string>

#include "internal/document/node.h"

namespace flux::source {

// A source's spec.ref, reduced to the one field that source-controller obeys. A Bucket has no ref,
// and its prefix stands in.
struct RefChoice {
  enum class Kind : uint8_t { kBranch, kTag, kSemver, kName, kCommit, kDigest, kPrefix };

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

// The URL of a source. For a Bucket, this is "bucket://", the endpoint and the bucket's name.
std::string AddressOf(const document::Node& source);

// A text that is equal for two sources if they fetch the same ref from the same address.
std::string FollowedKey(const document::Node& source);
bool FollowSameRef(const document::Node& source, const document::Node& other);

// For messages: `tag "v1" of oci://example.com/fleet`. It never shows a password.
std::string DescribeFollowed(const document::Node& source);

// The host and the path of an address, which a repository's HTTPS and SSH addresses have in common.
std::string RepositoryKey(std::string_view address);

}  // namespace flux::source
