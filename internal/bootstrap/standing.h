// Gathers what checks/identity.h needs, and asks it.
#pragma once

#include <string>
#include <vector>

#include "internal/bootstrap/build.h"
#include "internal/bootstrap/installation.h"
#include "internal/checks/identity.h"

namespace flux::bootstrap {

struct Recognition {
  checks::Ownership standing = checks::Ownership::kOurs;
  checks::FoundFlux found;
  // Of the resource, in this cluster. A create has no owner yet.
  checks::Identity identity;
  std::string sync_digest;  // for cluster::Claim::moved_from

  bool is_our_cluster() const {
    return standing == checks::Ownership::kOurs || standing == checks::Ownership::kTakenOver;
  }
};

// Either object may be null.
checks::SyncLocation PlaceOf(const Node& source, const Node& root);

checks::FoundFlux DescribeFound(const Task& task, const std::string& namespace_name,
                                const Installation& installation, bool is_new);

// `wanted` is what the configuration builds, and `tip` is the branch. Each may be null, as may
// `previous`, for a create.
Result<Recognition> Recognize(const Task& task, const Spec& spec, const Record* previous,
                              const Installation& installation, const FluxBuild* wanted,
                              const FileView* tip);

// The record's provenance, with the URL and branch that were last applied even if it lacks them.
// `live_source` may be null.
Result<Provenance> WithLastAddress(const Record& record, const Node& live_source);

}  // namespace flux::bootstrap
