#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "internal/kustomize/resource.h"

namespace flux::kustomize {

// The objects while a run of steps works on them. A step that names its objects takes time in
// proportion to those, so a patch for each of many objects is not quadratic.
//
// What a method returns may be changed in any way, and is valid until the next call, which does
// for it what Tidy() does.
class Workspace {
 public:
  // `resources` must change only through the workspace while that lives.
  explicit Workspace(Resources& resources) : resources_(resources) {}

  Resources& All();
  // In order, all that have or once had a name that starts with `prefix`, and perhaps others.
  std::vector<Resource*> Candidates(std::string_view prefix);
  // Those that have, or once had, the identity.
  std::vector<Resource*> FindByAnyId(const ResourceId& id);
  void Add(Resource resource) { resources_.push_back(std::move(resource)); }

 private:
  void Index(size_t position);

  Resources& resources_;
  std::set<std::pair<std::string, size_t>> names_;  // with positions in `resources_`
  size_t indexed_ = 0;                              // no later position is in `names_`
  std::vector<size_t> lent_;                        // by the last call, and so perhaps changed
};

}  // namespace flux::kustomize
