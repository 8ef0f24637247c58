// What applying an object again would change.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "internal/cluster/access.h"

namespace flux::cluster {

struct Comparison {
  // Paths, as in kube/drift.h. Never a value.
  std::vector<std::string> fields;
  // Those that a dry run had to leave out, as in kube/lenient_apply.h.
  std::vector<std::string> unknown_fields;
  // Why the API server finds the result invalid, whoever applies it.
  std::optional<Error> rejection;
};

enum class DryRun : uint8_t { kIfItLooksDifferent, kAlways };

// Compares `built` with the live object as the root Kustomization `root` would apply it. These are
// no difference: what admission rewrites, what `root` ignores, what another owner holds, and an
// object that another Kustomization or another Flux applies.
//
// A dry run decides. If the user may not make one, managed fields do, and a value that Flux has not
// yet updated is then missed. So are a CRD's schema, which is not read, and an entry that only the
// live list has.
Result<Comparison> Compare(const Connection& cluster, const Node& built, const Node& live,
                           const Node& root, DryRun dry_run = DryRun::kIfItLooksDifferent);

}  // namespace flux::cluster
