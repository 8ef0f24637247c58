#include "internal/cluster/prune_labels.h"

#include <algorithm>

#include "internal/base/format.h"
#include "internal/document/json.h"
#include "internal/manifests/objects.h"

namespace flux::cluster {

bool IsProtectedFromPruning(const Node& live) { return !manifests::DirectivesOf(live).prune; }

bool IsKeptByUser(const Node& live) {
  const Node& metadata = live["metadata"];
  const std::string field = fmt::format("f:{}", kPruneLabel);
  Node labels = metadata["labels"];
  if (std::ranges::none_of(metadata["managedFields"].items(), [&](const Node& entry) {
        return entry["manager"].AsString() != kFieldManager &&
               entry["fieldsV1"]["f:metadata"]["f:labels"].Find(field) != nullptr;
      })) {
    labels.Erase(kPruneLabel);
  }
  return IsProtectedFromPruning(Node::Map(
      {{"metadata",
        Node::Map({{"labels", std::move(labels)}, {"annotations", metadata["annotations"]}})}}));
}

ObjectRefs ReadOwnedList(const Node& root) {
  const std::string& text = root["metadata"]["annotations"][kOwnedAnnotation].AsString();
  const Node entries = document::ParseJson(text).value_or(Node());
  ObjectRefs owned;
  for (const Node& entry : entries.items()) {
    const std::vector<Node>& parts = entry.items();
    if (parts.size() != 4) continue;
    owned.insert({parts[0].text(), parts[1].text(), parts[2].text(), parts[3].text()});
  }
  return owned;
}

std::string FormatOwned(const ObjectRefs& owned) {
  Node entries = Node::List();
  for (const ObjectRef& ref : owned) {
    entries.Append(Node::List({ref.api_version, ref.kind, ref.ns, ref.name}));
  }
  return document::ToJson(entries);
}

}  // namespace flux::cluster
