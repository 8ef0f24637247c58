#include "internal/kustomize/resource.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace flux::kustomize {
namespace {

// Where kustomize would have notes of its own, there is a map of annotations to add to.
void EnsureAnnotations(Node& object) {
  Node& annotations = object.Ensure({"metadata", "annotations"});
  if (IsEmpty(annotations)) annotations = Node::Map();
}

void RefreshAll(const SharedValues& shared, Node& node) {
  if (node.group() != 0) return shared.Refresh(node);
  for (Node& item : node.items()) RefreshAll(shared, item);
  for (Node::Member& member : node.members()) RefreshAll(shared, member.value);
}

}  // namespace

uint16_t SharedValues::NewGroup() {
  return groups_ < std::numeric_limits<uint16_t>::max() ? ++groups_ : 0;
}

void SharedValues::Record(const Node& node) {
  if (node.group() != 0) changed_[node.group()] = node;
}

void SharedValues::Refresh(Node& node) const {
  if (const auto found = changed_.find(node.group()); found != changed_.end()) node = found->second;
}

void SharedValues::Spread(Node& object) {
  if (!changed_.empty()) RefreshAll(*this, object);
  changed_.clear();
}

std::vector<ResourceId> Resource::AllIds() const {
  ResourceId current = Id();
  std::vector<ResourceId> ids;
  ids.reserve(history.names.size() + 1);
  for (const History::Name& earlier : history.names) {
    ids.push_back(
        {{current.gvk.group, current.gvk.version, earlier.kind}, earlier.name, earlier.ns});
  }
  ids.push_back(std::move(current));
  return ids;
}

bool Resource::WasEverNamed(std::string_view name) const {
  return Name() == name ||
         std::ranges::find(history.names, name, &History::Name::name) != history.names.end();
}

void Resource::RememberId() {
  EnsureAnnotations(object);
  const ResourceId id = Id();
  History::Name name{id.gvk.kind, id.name, std::string(id.EffectiveNamespace())};
  if (history.names.empty() || history.names.back() != name) {
    history.names.push_back(std::move(name));
  }
}

void Resource::Assign(Node& node, Node value) {
  kustomize::Assign(node, std::move(value));
  shared.Record(node);
}

StringMap Resource::Metadata(std::string_view field) const {
  return ToStringMap(object["metadata"][field]);
}

void Resource::SetMetadata(std::string_view field, const StringMap& entries) {
  SetStringMap(object.Ensure("metadata"), field, entries);
  if (!history.empty()) EnsureAnnotations(object);
}

Status Resource::Blame(Status status) const {
  if (status) return status;
  return While(fmt::format("{} ({})", Id().ToString(), location), std::move(status));
}

Status CheckDistinct(const Resources& resources) {
  std::map<std::tuple<std::string, std::string, Gvk>, const Resource*> seen;
  for (const Resource& resource : resources) {
    const ResourceId id = resource.Id();
    const auto [first, added] =
        seen.emplace(std::tuple(id.name, std::string(id.EffectiveNamespace()), id.gvk), &resource);
    if (!added) {
      return Fail(ErrorCode::kInvalid, "{} is defined twice, at {} and at {}", id.ToString(),
                  first->second->location, resource.location);
    }
  }
  return {};
}

void Tidy(Resources& resources) {
  std::erase_if(resources, [](const Resource& resource) { return IsEmpty(resource.object); });
  for (Resource& resource : resources) resource.shared.Spread(resource.object);
}

}  // namespace flux::kustomize
