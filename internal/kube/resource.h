// How a kind is served, as far as that can be known without asking the cluster.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "internal/kube/object.h"

namespace flux::kube {

// One kind at one version.
struct Resource {
  std::string group;
  std::string version;
  std::string kind;
  std::string plural;
  bool namespaced = true;
  // False for what the server only computes or answers, such as metrics and reviews.
  bool stored = true;

  std::string ApiVersion() const;
  // "deployments.apps", or "secrets".
  std::string QualifiedName() const;
  // See GroupOf() for the forms of `api_version`.
  bool Matches(std::string_view api_version, std::string_view wanted_kind) const;

  bool operator==(const Resource&) const = default;
};

// The common kinds that every supported Kubernetes serves.
std::optional<Resource> FindBuiltinResource(std::string_view api_version, std::string_view kind);

// One for each served version of a CustomResourceDefinition, the stored version first.
std::vector<Resource> ResourcesOfCrd(const Node& crd);

}  // namespace flux::kube
