#include "internal/cluster/claim.h"

#include <chrono>

#include "internal/base/strings.h"

namespace flux::cluster {
namespace {

constexpr const char* kOwner = "terraform-provider-flux/owner";
constexpr const char* kPlace = "terraform-provider-flux/place";
constexpr const char* kMovedFrom = "terraform-provider-flux/moved-from";
constexpr const char* kSince = "terraform-provider-flux/since";
constexpr const char* kUninstallingUntil = "terraform-provider-flux/uninstalling-until";

Node TextOrNull(const std::string& text) { return text.empty() ? Node() : Node(text); }
Node TimeOrNull(int64_t time) { return time == 0 ? Node() : Node(std::to_string(time)); }

}  // namespace

Claim Claim::Of(const Node& live_namespace) {
  const Node& labels = live_namespace["metadata"]["labels"];
  return {.owner = labels[kOwner].AsString(),
          .location_digest = labels[kPlace].AsString(),
          .moved_from = labels[kMovedFrom].AsString(),
          .since = ParseInt(labels[kSince].AsString()).value_or(0),
          .uninstalling_until = ParseInt(labels[kUninstallingUntil].AsString()).value_or(0)};
}

Node Claim::Labels() const {
  return Node::Map({{kOwner, TextOrNull(owner)},
                    {kPlace, TextOrNull(location_digest)},
                    {kMovedFrom, TextOrNull(moved_from)},
                    {kSince, TimeOrNull(since)},
                    {kUninstallingUntil, TimeOrNull(uninstalling_until)}});
}

int64_t SecondsSinceEpoch() {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

}  // namespace flux::cluster
