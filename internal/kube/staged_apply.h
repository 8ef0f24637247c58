// Applying a set of objects that depend on each other.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "internal/kube/client.h"

namespace flux::kube {

struct StagedApplyOptions {
  std::string manager;
  // Chooses objects to apply only after all the others. May be empty.
  std::function<bool(const Node&)> apply_last;
  // How long the cluster may take to start serving a CRD.
  Duration establish_timeout = std::chrono::minutes(1);
};

// An object as the server held it straight after the apply.
struct AppliedObject {
  ObjectRef ref;
  std::string uid;
  int64_t generation = 0;  // 0 for a kind that has none
  std::string resource_version;
};

// Applies `objects` by force, with one request for each, in stages whose members go in parallel:
//   1. CRDs, Namespaces and ClusterRoles;
//   2. what workloads rely on: accounts, roles, quotas, Secrets, Services and the like;
//   3. RoleBindings;
//   4. workloads and other kinds;
//   5. objects of the kinds defined in stage 1, once those CRDs are established;
//   6. webhook configurations;
//   7. those that `apply_last` chooses.
// Stops at the first failure, and never deletes anything. The result is in the order of `objects`.
Result<std::vector<AppliedObject>> ApplyInStages(const Context& context, Client& client,
                                                 std::span<const Node> objects,
                                                 const StagedApplyOptions& options);

}  // namespace flux::kube
