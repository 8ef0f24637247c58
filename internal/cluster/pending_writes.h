// What must change in the cluster for it to reach the desired state, whether Flux or the provider
// makes the change.
#pragma once

#include <string>
#include <vector>

#include "internal/cluster/objects.h"
#include "internal/cluster/secret_change.h"

namespace flux::cluster {

// A built object that the cluster may not have as it should.
struct PendingObject {
  Node built;
  Node live;  // null if it is missing
  // The fields that are known to differ. If there are none, the object has changed in Git in a way
  // that a comparison may not show.
  std::vector<std::string> fields;
  bool is_owned = false;  // by the resource, so it gets the prune label
  // An immutable field changes, and the user has told Flux to delete the object and create it
  // again.
  bool must_be_replaced = false;
  bool holds_variables = false;  // a Kustomization names it in substituteFrom
  bool needs_hand_over = false;  // see field_owners.h

  ObjectRef ref() const { return ObjectRef::Of(built); }
  bool is_created() const { return live.is_null() || must_be_replaced; }
  bool has_visible_change() const { return is_created() || !fields.empty(); }
};

struct PendingWrites {
  std::vector<PendingObject> objects;
  SecretChanges secrets;
  // See prune_labels.h. These live objects lack the prune label.
  ObjectRefs unprotected;
  // The root Kustomization must list these as owned until the change is finished.
  ObjectRefs listed;
};

// A built object and its live version, to be compared.
struct Counterparts {
  const Node* built;
  const Node* live;  // points at a null node if the object is missing
  // Otherwise a dry run is made only if the two look different.
  bool needs_dry_run = false;
};

// Whether the provider may apply `built` itself, in place of the root Kustomization `root`. Only
// kustomize-controller can decrypt and substitute, and an object's annotations may forbid a write.
// `live` is null if the object is missing, and `root` is null if Flux is not self-managed.
bool MayApplyDirectly(const Node& built, const Node& live, const Node& root);

}  // namespace flux::cluster
