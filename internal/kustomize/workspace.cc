#include "internal/kustomize/workspace.h"

#include <algorithm>

namespace flux::kustomize {

Resources& Workspace::All() {
  Tidy(resources_);
  names_.clear();
  indexed_ = 0;
  lent_.clear();
  return resources_;
}

void Workspace::Index(size_t position) {
  Resource& resource = resources_[position];
  resource.shared.Spread(resource.object);
  names_.emplace(resource.Name(), position);
  for (const History::Name& earlier : resource.history.names) {
    names_.emplace(earlier.name, position);
  }
}

std::vector<Resource*> Workspace::Candidates(std::string_view prefix) {
  std::vector<Resource*> found;
  if (prefix.empty()) {
    for (Resource& resource : All()) found.push_back(&resource);
    return found;
  }
  for (const size_t position : lent_) Index(position);
  while (indexed_ < resources_.size()) Index(indexed_++);

  // Deleted objects keep their places until All() is called.
  lent_.clear();
  for (auto entry = names_.lower_bound({std::string(prefix), 0});
       entry != names_.end() && entry->first.starts_with(prefix); ++entry) {
    if (!IsEmpty(resources_[entry->second].object)) lent_.push_back(entry->second);
  }
  std::ranges::sort(lent_);
  lent_.erase(std::ranges::unique(lent_).begin(), lent_.end());
  for (const size_t position : lent_) found.push_back(&resources_[position]);
  return found;
}

std::vector<Resource*> Workspace::FindByAnyId(const ResourceId& id) {
  std::vector<Resource*> found = Candidates(id.name);
  std::erase_if(found, [&](const Resource* resource) {
    return std::ranges::none_of(resource->AllIds(),
                                [&](const auto& had) { return had.SameAs(id); });
  });
  return found;
}

}  // namespace flux::kustomize
