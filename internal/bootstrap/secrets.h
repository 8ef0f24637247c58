// The Secrets that a bootstrap keeps in the cluster. They never go to Git.
#pragma once

#include <string>
#include <vector>

#include "internal/bootstrap/build.h"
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

// The managed Secrets that the cluster does not hold as it should. Keys that someone else added,
// such as a client certificate, are left alone. With `cluster_is_empty`, nothing is read.
Result<std::vector<SecretChange>> CompareSecrets(const Task& task, const Spec& spec,
                                                 const Repository& repository, const Node& source,
                                                 bool cluster_is_empty = false);

// Tries the cluster's own credential against the repository, before it replaces one that works.
// An address that this machine cannot reach is only a warning.
Status TryPullCredential(const Task& task, const Repository& repository);

Status RemoveStaleKeys(const Task& task, const SecretChange& change);

// Those that `spec` manages.
std::vector<ObjectRef> ManagedSecrets(const Spec& spec);

}  // namespace flux::bootstrap
