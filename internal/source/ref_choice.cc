#include "internal/source/ref_choice.h"

#include <array>
#include <span>

#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/git/address.h"
#include "internal/manifests/options.h"

namespace flux::source {
namespace {

using document::Node;

using Kind = RefChoice::Kind;

// In source-controller's order of precedence.
constexpr std::array<std::pair<Kind, std::string_view>, 5> kGitRefFields{
    {{Kind::kCommit, "commit"},
     {Kind::kName, "name"},
     {Kind::kTag, "tag"},
     {Kind::kSemver, "semver"},
     {Kind::kBranch, "branch"}}};

constexpr std::array<std::pair<Kind, std::string_view>, 3> kOciRefFields{
    {{Kind::kDigest, "digest"}, {Kind::kSemver, "semver"}, {Kind::kTag, "tag"}}};

RefChoice FirstSet(const Node& ref, std::span<const std::pair<Kind, std::string_view>> fields,
                   RefChoice otherwise) {
  for (const auto& [kind, field] : fields) {
    if (const std::string& value = ref[field].AsString(); !value.empty()) return {kind, value};
  }
  return otherwise;
}

}  // namespace

RefChoice RefChoice::Of(const Node& source) {
  const std::string& kind = source["kind"].AsString();
  const Node& spec = source["spec"];
  if (kind == manifests::kBucket) return {Kind::kPrefix, spec["prefix"].AsString()};
  if (kind == manifests::kOciRepository)
    return FirstSet(spec["ref"], kOciRefFields, {Kind::kTag, "latest"});
  return FirstSet(spec["ref"], kGitRefFields, {Kind::kBranch, "master"});
}

std::string RefChoice::ToString() const {
  constexpr std::array kNouns{"branch", "tag",   "the newest tag in range", "ref", "commit",
                              "digest", "prefix"};
  return fmt::format("{} {}", kNouns[static_cast<size_t>(kind)], Quote(value));
}

std::string RefChoice::FullName() const {
  if (kind == Kind::kBranch) return git::BranchRef(value);
  return kind == Kind::kTag ? git::TagRef(value) : value;
}

bool RefChoice::IsBranch(std::string_view branch) const {
  return FullName() == git::BranchRef(branch);
}

std::string AddressOf(const Node& source) {
  const Node& spec = source["spec"];
  if (source["kind"].AsString() != manifests::kBucket) return spec["url"].AsString();
  return fmt::format("bucket://{}/{}", spec["endpoint"].AsString(), spec["bucketName"].AsString());
}

std::string FollowedKey(const Node& source) {
  const Node& spec = source["spec"];
  return fmt::format("{} {} {} {}", Quote(AddressOf(source)), RefChoice::Of(source).ToString(),
                     Quote(spec["ref"]["semverFilter"].AsString()),
                     Quote(spec["layerSelector"]["mediaType"].AsString()));
}

bool FollowSameRef(const Node& source, const Node& other) {
  return FollowedKey(source) == FollowedKey(other);
}

std::string DescribeFollowed(const Node& source) {
  const std::string address = AddressOf(source);
  const Result<Url> url = address.contains("://") ? ParseUrl(address) : git::ParseAddress(address);
  return fmt::format("{} of {}", RefChoice::Of(source).ToString(),
                     url ? url->ToString() : "its URL");
}

std::string RepositoryKey(std::string_view address) {
  if (address.starts_with("oci://") || address.starts_with("bucket://"))
    return std::string(address);
  const Result<Url> url = git::ParseAddress(address);
  if (!url) return address.contains("${") ? "${}" : "an address that is not valid";
  std::string_view path = url->path;
  ConsumeSuffix(path, "/");
  ConsumeSuffix(path, ".git");
  return ToLower(url->host).append(path);
}

}  // namespace flux::source
