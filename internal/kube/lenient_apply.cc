#include "internal/kube/lenient_apply.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/kube/normalize.h"

namespace flux::kube {
namespace {

// The server reports one unknown field of each map at a time.
constexpr int kMaxRounds = 20;

// Whether `item` is the list entry that `keys` names: 2, or name="a", or port=80,protocol="TCP".
bool IsNamedBy(const Node& item, size_t index, std::string_view keys) {
  if (keys == std::to_string(index)) return true;
  return std::ranges::all_of(Split(keys, ','), [&](std::string_view pair) {
    const auto parts = Cut(pair, "=");
    return parts && item[parts->first].text() == ReplaceAll(parts->second, "\"", "");
  });
}

// A key may hold dots, so the path is matched against the object rather than split.
bool EraseField(Node& value, std::string_view path) {
  if (ConsumePrefix(path, "[")) {
    const auto parts = Cut(path, "]");
    for (size_t i = 0; parts && i < value.items().size(); ++i) {
      Node& item = value.items()[i];
      if (IsNamedBy(item, i, parts->first) && EraseField(item, parts->second)) return true;
    }
    return false;
  }
  if (!ConsumePrefix(path, ".")) return false;
  if (value.Erase(path)) return true;
  return std::ranges::any_of(value.members(), [&](Node::Member& member) {
    return path.starts_with(member.key) && EraseField(member.value, path.substr(member.key.size()));
  });
}

// Returns whether `object` had any of the fields.
bool EraseUnknownFields(const Rejection& rejection, Node& object,
                        std::vector<std::string>& erased) {
  const size_t count = erased.size();
  for (const std::string& path : rejection.unknown_fields) {
    if (EraseField(object, path)) erased.push_back(path);
  }
  return erased.size() > count;
}

}  // namespace

Result<Applied> ApplyKnownFields(const Context& context, Client& client, Node object,
                                 ApplyOptions options) {
  Rejection own_rejection;
  if (options.rejection == nullptr) options.rejection = &own_rejection;
  object = NormalizeForApply(std::move(object));
  std::vector<std::string> unknown;
  for (int round = 1;; ++round) {
    Result<Node> reply = client.Apply(context, object, options);
    if (reply) return Applied{*std::move(reply), std::move(unknown)};
    if (round == kMaxRounds || !HasBuiltinType(ObjectRef::Of(object)) ||
        !EraseUnknownFields(*options.rejection, object, unknown)) {
      return std::unexpected(std::move(reply).error());
    }
  }
}

}  // namespace flux::kube
