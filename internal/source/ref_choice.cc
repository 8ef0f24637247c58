#include "internal/source/ref_choice.h"

#include <array>

#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/git/address.h"

namespace flux::source {
namespace {

using document::Node;

using Kind = RefChoice::Kind;

// In source-controller's order of precedence.
constexpr std::array<std::pair<Kind, std::string_view>, 5> kRefFields{{{Kind::kCommit, "commit"},
                                                                       {Kind::kName, "name"},
                                                                       {Kind::kTag, "tag"},
                                                                       {Kind::kSemver, "semver"},
                                                                       {Kind::kBranch, "branch"}}};

}  // namespace

RefChoice RefChoice::Of(const Node& source) {
  for (const auto& [kind, field] : kRefFields) {
    const std::string& value = source["spec"]["ref"][field].AsString();
    if (!value.empty()) return {kind, value};
  }
  return {Kind::kBranch, "master"};
}

std::string RefChoice::ToString() const {
  constexpr std::array kNouns{"branch", "tag", "the newest tag in range", "ref", "commit"};
  return fmt::format("{} {}", kNouns[static_cast<size_t>(kind)], Quote(value));
}

std::string RefChoice::FullName() const {
  if (kind == Kind::kBranch) return git::BranchRef(value);
  return kind == Kind::kTag ? git::TagRef(value) : value;
}

bool RefChoice::IsBranch(std::string_view branch) const {
  return FullName() == git::BranchRef(branch);
}

bool FollowSameRef(const Node& source, const Node& other) {
  return source["spec"]["url"] == other["spec"]["url"] &&
         RefChoice::Of(source) == RefChoice::Of(other);
}

std::string RepositoryKey(std::string_view address) {
  const Result<Url> url = git::ParseAddress(address);
  if (!url) return address.contains("${") ? "${}" : "an address that is not valid";
  std::string_view path = url->path;
  ConsumeSuffix(path, "/");
  ConsumeSuffix(path, ".git");
  return ToLower(url->host).append(path);
}

}  // namespace flux::source
