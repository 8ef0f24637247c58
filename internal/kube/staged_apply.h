// Applying a set of objects that depend on each other.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "internal/kube/lenient_apply.h"

namespace flux::kube {

// Applies `objects` by force, with one request for each, in stages whose members go in parallel:
//   1. CRDs, Namespaces and ClusterRoles;
//   2. what workloads rely on: accounts, roles, quotas, Secrets, Services and the like;
//   3. RoleBindings;
//   4. workloads and other kinds;
//   5. objects of the kinds defined in stage 1, once those CRDs are established;
//   6. webhook configurations.
// Stops at the first failure, and never deletes anything. `manager_of` names each object's field
// manager. Returns the server's replies, in the order of `objects`, with at least their metadata.
Result<std::vector<Applied>> ApplyInStages(
    const Context& context, Client& client, std::span<const Node> objects,
    const std::function<std::string(const Node&)>& manager_of);

}  // namespace flux::kube
