#include "internal/cluster/references.h"

#include <algorithm>

#include "internal/base/strings.h"

namespace flux::cluster {
namespace {

// `field` is the name under which `value`, or the list that holds it, is found.
bool Names(const Node& value, std::string_view field, const ObjectRef& needed) {
  if (value.is_list()) {
    return std::ranges::any_of(value.items(),
                               [&](const Node& item) { return Names(item, field, needed); });
  }
  const bool field_gives_kind = ToLower(field).contains(ToLower(needed.kind));
  if (value.is_string()) return field_gives_kind && value.AsString() == needed.name;
  // The target of a patch selects objects of the build, and a variable's value is only text.
  if (value["optional"].AsBool() || field == "patches" || field == "substitute") return false;
  if (value["name"].AsString() == needed.name &&
      (field_gives_kind || value["kind"].AsString() == needed.kind))
    return true;
  return std::ranges::any_of(value.members(), [&](const Node::Member& member) {
    return Names(member.value, member.key, needed);
  });
}

}  // namespace

bool Needs(const Node& object, const ObjectRef& needed) {
  return ObjectRef::Of(object).ns == needed.ns &&
         (Names(object["spec"], "spec", needed) ||
          Names(object["imagePullSecrets"], "imagePullSecrets", needed));
}

}  // namespace flux::cluster
