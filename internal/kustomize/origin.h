// The annotations that `buildMetadata` asks for.
#pragma once

#include <string>
#include <string_view>

#include "internal/kustomize/resource.h"

namespace flux::kustomize {

inline constexpr std::string_view kOriginAnnotation = "config.kubernetes.io/origin";
inline constexpr std::string_view kTransformationsAnnotation =
    "alpha.config.kubernetes.io/transformations";

// A file or directory, relative to the directory being built or to the root of a Git base.
struct Origin {
  std::string path;
  std::string repository;
  std::string ref;

  // Where a kustomization here leads by naming `reference`.
  Origin Follow(std::string_view reference) const;
  // The annotation for an object that is written here.
  std::string OfObject() const;
  // The annotation for the work of a generator or transformer that is configured here.
  std::string OfStep(const ResourceId& step) const;
};

// The annotation for the work of a generator or transformer that is an object of its own. Empty if
// the object has no origin.
std::string OriginOfStep(const Resource& step);

void SetOrigin(Resource& resource, std::string origin);
// Adds to the object's transformations, or gives it an origin if it has none.
void RecordTransformation(Resource& resource, const std::string& origin);

}  // namespace flux::kustomize
