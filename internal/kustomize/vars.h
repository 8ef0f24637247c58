// `vars`: values that one object supplies to "$(NAME)" in others.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/kustomize/budget.h"
#include "internal/kustomize/field_spec.h"
#include "internal/kustomize/resource.h"

namespace flux::kustomize {

struct Var {
  std::string field_path;
  std::string location;
};
// By name.
using Vars = std::map<std::string, Var>;

// Adds the items of a kustomization's `vars`, and ties each to the object that it names.
Status DeclareVars(const Node& list, std::string_view file, Resources& resources, Vars& vars);
// Fails if a name is in both.
Status MergeVars(Vars& vars, const Vars& more);

// Expands the vars in `fields`, with the values that their objects have by now.
Status ExpandVars(const Vars& vars, const FieldSpecs& fields, Budget& budget, Resources& resources);

}  // namespace flux::kustomize
