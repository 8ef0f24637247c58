// Finds drift: the fields of a live object that applying its manifest again would change.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "internal/cluster/access.h"

namespace flux::cluster {

struct Comparison {
  // The paths of the fields that differ, as in kube/drift.h. They never include a value.
  std::vector<std::string> fields;
  // The fields that the API server does not know, and that the dry run left out. See
  // kube/lenient_apply.h.
  std::vector<std::string> unknown_fields;
  // Set if the API server rejects the object as invalid, whichever user applies it.
  std::optional<Error> rejection;
};

enum class DryRun : uint8_t { kIfItLooksDifferent, kAlways };

// Compares `built` with `live`, as the root Kustomization `root` would apply it. These do not count
// as drift: fields that admission rewrites, that `root` ignores or that another program owns, and
// objects that another Kustomization or another Flux applies. `root` is null if Flux is not
// self-managed.
//
// A server-side dry run confirms each difference. If the user may not make one, managed fields
// decide instead, which misses a value that Flux has not yet updated. The comparison does not read
// a CRD's schema, and does not report an entry that only the live list has.
Result<Comparison> Compare(const Connection& cluster, const Node& built, const Node& live,
                           const Node& root, DryRun dry_run = DryRun::kIfItLooksDifferent);

}  // namespace flux::cluster
