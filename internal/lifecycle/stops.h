// The stops of a long upgrade.
//
// Objects can be migrated only to an API version that is installed. If the target release lacks a
// version that the cluster stores, the upgrade first installs a release that has both. Each stop is
// an ordinary update. The next one follows from the live CRDs, so an interrupted upgrade goes on
// from wherever it got to.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "internal/cluster/installation.h"
#include "internal/forecast/planned_change.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"
#include "internal/manifests/files_spec.h"
#include "internal/release/version.h"

namespace flux::lifecycle {

struct Stop {
  release::Version version;
  manifests::FilesSpec files;
  std::vector<Node> crds;
};

std::vector<release::Version> VersionsOf(std::span<const Stop> stops);

// Why the provider cannot install other releases than the one that `change` has, or "" if it can.
std::string ExplainWhyNoStops(const Spec& spec, const forecast::PlannedChange& change);

// The stops from the CRDs `from` to the objects of `change`. Every release is downloaded and built.
// Each stop is the newest release that will do, among those that the mirror has. Empty if none is
// needed, or if none could help. `first`, if it is set, is a stop to make in any case.
Result<std::vector<Stop>> FindStops(const Operation& operation, const Request& request,
                                    const forecast::PlannedChange& change,
                                    std::span<const Node> from,
                                    const std::optional<release::Version>& first = {});

}  // namespace flux::lifecycle
