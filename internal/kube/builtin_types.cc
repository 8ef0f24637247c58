#include "internal/kube/builtin_types.h"

#include <algorithm>
#include <array>

namespace flux::kube {

bool HasBuiltinType(const ObjectRef& ref) {
  constexpr std::array kGroups{"",
                               "admissionregistration.k8s.io",
                               "apps",
                               "autoscaling",
                               "batch",
                               "certificates.k8s.io",
                               "coordination.k8s.io",
                               "discovery.k8s.io",
                               "flowcontrol.apiserver.k8s.io",
                               "networking.k8s.io",
                               "node.k8s.io",
                               "policy",
                               "rbac.authorization.k8s.io",
                               "resource.k8s.io",
                               "scheduling.k8s.io",
                               "storage.k8s.io"};
  return std::ranges::count(kGroups, ref.group()) > 0;
}

}  // namespace flux::kube
