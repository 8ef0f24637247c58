// Finding out, before the first write, whether the user may finish the job.
#pragma once

#include <span>
#include <string>

#include "internal/kube/client.h"

namespace flux::kube {

struct Action {
  std::string verb;  // "get", "list", "patch", "delete"...
  ObjectRef target;  // with no name, the whole kind; with no namespace, in all of them
};

// Fails with kForbidden, naming the user and each verb and resource that they lack, unless they may
// apply all of `to_apply` and take all of `actions`. Changes nothing, and costs one request for a
// cluster administrator.
//
// RBAC lets a user grant only what they hold, unless they may `escalate` or `bind`. For anyone but
// an administrator, the server judges that in a dry run of each role and binding.
Status CheckPermissions(const Context& context, Client& client, std::span<const Node> to_apply,
                        std::span<const Action> actions = {});

}  // namespace flux::kube
