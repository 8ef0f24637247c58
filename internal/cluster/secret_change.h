// How a Secret that the provider manages differs from its live version. Such Secrets never go to
// Git.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "internal/cluster/objects.h"

namespace flux::cluster {

struct SecretChange {
  Node desired;
  bool is_source = false;  // it is the source's Secret, and not the image pull Secret
  bool exists = false;
  std::vector<std::string> differing_keys;  // their values are wrong or missing
  std::vector<std::string> stale_keys;      // left from another kind of credential

  // One sentence, which names keys and never values.
  std::string Describe() const;
};

struct SecretChanges {
  std::vector<SecretChange> changes;
  // The source's Secret has someone else's working login, which is left as it is.
  bool keeps_found_login = false;

  bool changes_source_secret() const {
    return std::ranges::any_of(changes, &SecretChange::is_source);
  }
};

// Nothing if `live`, which may be null, already has the credential. A key that someone else added,
// such as a client certificate, is no difference.
std::optional<SecretChange> CompareSecret(Node desired, const Node& live, bool is_source);

// Whether a Kustomization applies a live Secret, as when Flux syncs its own Secret from Git.
bool IsAppliedByFlux(const Node& secret);

}  // namespace flux::cluster
