// What must change in the cluster for it to reach the goal, whoever makes the change.
#pragma once

#include <vector>

#include "internal/bootstrap/prune_check.h"
#include "internal/bootstrap/secrets.h"

namespace flux::bootstrap {

// A built object that the cluster may not have as it should.
struct PendingObject {
  Node built;
  Node live;  // null if it is missing
  // The fields that are known to differ. With none, the object has changed in Git in a way that a
  // comparison may not show.
  std::vector<std::string> fields;
  bool is_owned = false;
  // An immutable field changes, and Flux has been asked to delete the object and make it again.
  bool must_be_replaced = false;
  bool holds_variables = false;  // a Kustomization names it in substituteFrom
  bool needs_hand_over = false;  // see cluster/field_owners.h

  ObjectRef ref() const { return ObjectRef::Of(built); }
  bool is_created() const { return live.is_null() || must_be_replaced; }
};

struct Delta {
  std::vector<PendingObject> objects;
  std::vector<SecretChange> secrets;
  bool keeps_found_login = false;
  // See cluster/prune_labels.h: the live objects that lack the mark, and all that the root is to
  // list until the change is finished.
  ObjectRefs to_mark;
  ObjectRefs to_list;
};

// Refuses a change that the API server finds invalid, since Flux would then apply nothing at all.
Result<Delta> FindDelta(const Task& task, const Request& request, const Repository& repository,
                        const Installation& installation, const Proposal& proposal,
                        const Prospect& prospect);

// The part of it that concerns Secrets.
Result<Delta> FindSecretsDelta(const Task& task, const Request& request,
                               const Repository& repository, const Installation& installation,
                               const Proposal& proposal);

// Refuses unless the cluster serves every kind, and the user may both write and wait.
Status CheckMayInstall(const Task& task, const Spec& spec, const Delta& delta,
                       std::span<const Node> crds_to_migrate);

}  // namespace flux::bootstrap
