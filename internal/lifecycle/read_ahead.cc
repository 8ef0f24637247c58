#include "internal/lifecycle/read_ahead.h"

#include <string>

#include "internal/cluster/access.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/part_removal.h"
#include "internal/cluster/supplying.h"
#include "internal/kube/permissions.h"
#include "internal/kube/shared_reads.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/secrets.h"

namespace flux::lifecycle {

ReadAhead::ReadAhead(const Operation& operation)
    : environment_(operation.environment),
      operation_{operation.context, environment_, operation.warnings} {
  environment_.cluster = kube::ShareReads(environment_.cluster);
}

void ReadAhead::StartForRefresh(const Spec& spec) {
  cluster::LearnSyncKinds(operation_, spec.source_kind());
  Start([&](const Operation& ahead) { return ReadParts(ahead, spec); });
  Start([](const Operation& ahead) { return cluster::ReadClusterId(ahead); });
  Start([&](const Operation& ahead) { return cluster::ReadSupplied(ahead, spec.supplied); });
  StartSecrets(spec);
}

void ReadAhead::StartForChange(const Request& request) {
  const Spec& spec = request.spec;
  const bool is_update = request.prior != nullptr;
  cluster::LearnSyncKinds(operation_, spec.source_kind());
  Start([&spec, is_update](const Operation& ahead) {
    return ReadInstallation(ahead, spec, is_update);
  });
  Start([&](const Operation& ahead) { return cluster::ReadSupplied(ahead, spec.supplied); });
  if (!request.is_plan) StartAccessReview();
  if (!is_update) {
    if (request.is_plan)
      Start([](const Operation& ahead) { return ahead.cluster().Version(ahead.context); });
    return;
  }
  Start([](const Operation& ahead) { return cluster::ListKustomizations(ahead); });
  if (!request.is_plan) StartSecrets(spec);
  if (!request.is_plan || !spec.is_self_managed()) {
    Start([&](const Operation& ahead) {
      return cluster::ReadSmallParts(ahead, spec.namespace_name());
    });
  }
}

void ReadAhead::StartForDestroy(const PriorState& prior, bool is_plan) {
  const Spec& spec = prior.spec;
  Start([&](const Operation& ahead) { return FindSecretsToDelete(ahead, prior, {}, {}); });
  if (is_plan) {
    StartForNamespaceRemoval(spec);
    return;
  }
  StartAccessReview();
  Start([&](const Operation& ahead) {
    return cluster::FindPartsToRemove(ahead, {.namespace_name = spec.namespace_name()}, {});
  });
}

void ReadAhead::StartForNamespaceRemoval(const Spec& spec) {
  if (spec.keep_namespace) return;
  Start([](const Operation& ahead) { return ahead.cluster().NamespacedKinds(ahead.context); });
}

void ReadAhead::StartSecrets(const Spec& spec) {
  for (const ObjectRef& secret : ListManagedSecrets(spec))
    Start([secret](const Operation& ahead) { return cluster::GetOrNull(ahead, secret); });
}

// With nothing to check, this only asks whether the user is an administrator.
void ReadAhead::StartAccessReview() {
  Start([](const Operation& ahead) {
    return kube::CheckPermissions(ahead.context, ahead.cluster(), {});
  });
}

}  // namespace flux::lifecycle
