// The Secrets that a resource keeps in the cluster: Flux's Git credential and the image pull
// Secret.
#pragma once

#include <vector>

#include "internal/cluster/installation.h"
#include "internal/cluster/secret_change.h"
#include "internal/forecast/flux_build.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"
#include "internal/source/repository.h"

namespace flux::lifecycle {

// The managed Secrets that the cluster does not have as it should. `source` is the built root
// source.
//
// A Secret that a Kustomization applies is left alone, unless the live source says that its
// credential is refused. If the Git Secret `may_be_foreign` and git.pull is not set, another login
// that works is left alone too. If Git owns Flux's files, the Git Secret is the one that `source`
// names, and is left alone if it is someone else's or if the provider's credential would not suit.
Result<cluster::SecretChanges> CompareSecrets(const Operation& operation, const Spec& spec,
                                              const source::Repository& repository,
                                              const Node& source,
                                              const cluster::Installation& installation,
                                              bool may_be_foreign);

// The Secrets that `spec` has the provider write as Flux's credentials.
ObjectRefs ListManagedSecrets(const Spec& spec);

// Whether the Git Secret may be someone else's. The cluster is asked only if Terraform has dropped
// the record.
Result<bool> SecretIsForeign(const Operation& operation, const PriorState& prior);

// The Secrets and the supplied ConfigMaps that a destroy deletes. `owned` are the objects that the
// root lists as owned.
Result<std::vector<ObjectRef>> FindSecretsToDelete(const Operation& operation,
                                                   const PriorState& prior, const ObjectRefs& owned,
                                                   const Node& live_source);

// After an update, deletes the Secrets that the provider wrote under names which `spec` no longer
// has.
Status RemoveFormerSecrets(const Operation& operation, const PriorState& prior, const Spec& spec,
                           const forecast::FluxBuild& build);

}  // namespace flux::lifecycle
