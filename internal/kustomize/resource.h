// An object during a build, with what the build remembers about it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/kustomize/resource_id.h"
#include "internal/kustomize/value.h"

namespace flux::kustomize {

// Annotations under this prefix are kustomize's own notes, and none reaches the output.
inline constexpr std::string_view kInternalPrefix = "internal.config.kubernetes.io/";

// Where kustomize adds one label or annotation to several maps of an object, they hold a single
// value between them: a later change to the label changes the selector too. Nodes with the same
// group stand for that here.
class SharedValues {
 public:
  // A new group, or 0 once they have run out.
  uint16_t NewGroup();
  // To be called after changing a node that may be in a group.
  void Record(const Node& node);
  // Carries the recorded change, if there is one, to a node of its group.
  void Refresh(Node& node) const;
  // Carries the recorded changes to the other nodes of their groups.
  void Spread(Node& object);

 private:
  uint16_t groups_ = 0;
  std::map<uint16_t, Node> changed_;
};

// What patches and references need in order to find an object that has been renamed.
struct History {
  struct Name {
    std::string kind;
    std::string name;
    std::string ns;  // the effective one

    bool operator==(const Name&) const = default;
  };
  std::vector<Name> names;  // oldest first
  std::vector<std::string> prefixes;
  std::vector<std::string> suffixes;
  bool generated = false;
  bool needs_hash = false;

  // kustomize keeps all this in annotations, so a patch finds that map there unless this is empty.
  bool empty() const { return names.empty() && !generated && !needs_hash; }
};

struct Resource {
  Node object;           // as written; null once a patch has deleted it
  std::string location;  // "file:line"
  History history;
  std::vector<std::string> var_names;  // the vars that read from this object
  SharedValues shared;

  ResourceId Id() const { return ResourceId::Of(object); }
  const std::string& Name() const { return TextOf(object["metadata"]["name"]); }
  // Oldest first, ending with the current one.
  std::vector<ResourceId> AllIds() const;
  ResourceId OriginalId() const { return AllIds().front(); }
  bool WasEverNamed(std::string_view name) const;
  // To be called before changing the kind, name or namespace.
  void RememberId();

  // kustomize::Assign, for a node of this object.
  void Assign(Node& node, Node value);
  // `field` is "labels" or "annotations". Setting makes every value a string.
  StringMap Metadata(std::string_view field) const;
  void SetMetadata(std::string_view field, const StringMap& entries);

  // On failure, names this object and where it is written.
  Status Blame(Status status) const;
};

using Resources = std::vector<Resource>;

// Fails if two have the same identity.
Status CheckDistinct(const Resources& resources);
// Brings the list up to date after a change: drops deleted objects, and spreads shared values.
void Tidy(Resources& resources);

}  // namespace flux::kustomize
