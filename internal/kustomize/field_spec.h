// A field spec says where in objects of some kind a transformer does its work.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/kustomize/resource_id.h"
#include "internal/kustomize/value.h"

namespace flux::kustomize {

struct FieldSpec {
  Gvk gvk;
  // Keys joined by slashes. A list on the way stands for each of its items, and a key that ends in
  // "[]" is never created.
  std::string path;
  bool create = false;
};
using FieldSpecs = std::vector<FieldSpec>;

FieldSpecs ToFieldSpecs(const Node& list);
// Adds those whose path is not there yet for a kind that they cover.
Status MergeFieldSpecs(FieldSpecs& specs, const FieldSpecs& more);

// Splits at each `separator` that has no backslash before it, and ignores a leading one.
std::vector<std::string> SplitEscaped(std::string_view path, char separator);

// What a spec with `create` puts at the end of its path.
enum class Leaf : uint8_t { kNothing, kString, kMap };
using FieldVisitor = std::function<Status(Node&)>;

// Calls `visit` on each field at the spec's path, whatever the object's kind.
Status VisitPath(Node& object, const FieldSpec& spec, Leaf leaf, const FieldVisitor& visit);
// The same for each spec that is for the object's kind.
Status VisitFields(Node& object, const FieldSpecs& specs, Leaf leaf, const FieldVisitor& visit);

}  // namespace flux::kustomize
