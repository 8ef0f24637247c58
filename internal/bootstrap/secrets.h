// The Secrets that a bootstrap keeps in the cluster. They never go to Git.
#pragma once

#include <string>
#include <vector>

#include "internal/bootstrap/build.h"
#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/repository.h"

namespace flux::bootstrap {

struct SecretChange {
  Node desired;
  bool is_source = false;  // rather than the image pull Secret
  bool exists = false;
  // The keys whose values are wrong or missing, and those left from another kind of credential.
  std::vector<std::string> differing_keys;
  std::vector<std::string> stale_keys;

  // Names keys, never values.
  std::string Describe() const;
};

struct SecretChanges {
  std::vector<SecretChange> changes;
  // The source's Secret holds a working login of someone else's, which is left as it is.
  bool keeps_found_login = false;
};

// The managed Secrets that the cluster does not hold as it should. Keys that someone else added,
// such as a client certificate, are left alone. So is another login that works, if the Secret
// `may_be_foreign` and git.pull is not set. So is a Secret that a Kustomization applies, unless the
// live source says that its credentials are refused.
Result<SecretChanges> CompareSecrets(const Task& task, const Spec& spec,
                                     const Repository& repository, const Node& source,
                                     const Installation& installation, bool may_be_foreign);

// Whether a Kustomization applies a live Secret, as when Flux syncs its own from the repository.
bool IsAppliedByFlux(const Node& secret);

// Whether the source's Secret may be someone else's. The cluster is asked only if the record's
// provenance was dropped.
Result<bool> SecretIsForeign(const Task& task, const Record& record);

// Tries the cluster's own credential against the repository, before it replaces one that works.
// An address that this machine cannot reach is only a warning.
Status TryPullCredential(const Task& task, const Repository& repository);

Status RemoveStaleKeys(const Task& task, const SecretChange& change);

// Those that `spec` manages.
std::vector<ObjectRef> ManagedSecrets(const Spec& spec);

}  // namespace flux::bootstrap
