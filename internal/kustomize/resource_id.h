// What names an object.
#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "internal/document/node.h"

namespace flux::kustomize {

// A group, version and kind. As a pattern, an empty part matches anything.
struct Gvk {
  std::string group;
  std::string version;
  std::string kind;

  // From the fields `group`, `version` and `kind`.
  static Gvk FromFields(const document::Node& map);
  // From the fields `apiVersion` and `kind`.
  static Gvk FromObject(const document::Node& object);

  bool Matches(const Gvk& pattern) const;
  // Orders kinds that have no rank of their own.
  std::string SortKey() const;
  auto operator<=>(const Gvk&) const = default;
};

struct ResourceId {
  Gvk gvk;
  std::string name;
  std::string ns;  // as written
  // Whether this is a built-in kind that has no namespace. Other kinds are taken to have one.
  bool cluster_scoped = false;

  static ResourceId Of(const document::Node& object);

  // "default" where none is written, and a name that no namespace has for a cluster-scoped kind.
  std::string_view EffectiveNamespace() const;
  bool SameAs(const ResourceId& other) const;
  // "Deployment flux-system/helm-controller".
  std::string ToString() const;
};

}  // namespace flux::kustomize
