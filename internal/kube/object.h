// Naming Kubernetes objects.
#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "internal/document/node.h"

namespace flux::kube {

using document::Node;

// Wherever this module takes an API version, it may be complete ("apps/v1", "v1"), only a group
// ("apps"), which means the version that the cluster prefers, or empty, which means whichever group
// serves the kind. Each part is "" where it is not given, as is the core group.
std::string_view GroupOf(std::string_view api_version);
std::string_view VersionOf(std::string_view api_version);

struct ObjectRef {
  std::string api_version;
  std::string kind;
  std::string ns;  // empty for a cluster-scoped kind
  std::string name;

  static ObjectRef Of(const Node& object);

  std::string_view group() const { return GroupOf(api_version); }
  // "Deployment flux-system/source-controller", or "Namespace flux-system".
  std::string ToString() const;

  // By group, kind, namespace and name: an object is the same object at every version.
  std::weak_ordering operator<=>(const ObjectRef& other) const;
  bool operator==(const ObjectRef& other) const { return std::is_eq(*this <=> other); }
};

bool IsKind(const Node& object, std::string_view group, std::string_view kind);
bool IsCrd(const Node& object);
ObjectRef CrdRef(std::string name);

// The entry of status.conditions that has this type, or null.
const Node& FindCondition(const Node& object, std::string_view type);

}  // namespace flux::kube
