// Gives the forecast the revisions and live objects that it asks for.
#pragma once

#include <map>
#include <string>

#include "internal/forecast/forecast.h"
#include "internal/lifecycle/operation.h"
#include "internal/source/reader.h"
#include "internal/source/revision.h"

namespace flux::lifecycle {

// The state of things that one forecast is for.
struct Scenario {
  const Node& source;  // the root source; may be null
  const Node& root;    // the root Kustomization; may be null
  std::string flux_directory;
  Result<source::Revision> followed;   // the revision that `source` names
  const source::Revision* our_branch;  // the provider's branch; null if it does not exist
  // Takes precedence over the cluster. A null entry is an object that will have been deleted.
  LiveObjects supplied;
};

// Reads each source and each object at most once, so all its forecasts see the same values. Most
// changes leave other sources alone, so a source other than the root's and the provider's branch is
// not fetched until Fetch() names it. `operation` and `kustomizations` must outlive this.
class Forecaster {
 public:
  Forecaster(const Operation& operation, source::Reader reader, const LiveObjects& kustomizations)
      : operation_(operation), reader_(std::move(reader)), kustomizations_(kustomizations) {}

  Result<forecast::Forecast> Run(const Scenario& scenario);

  // Reads a source for the forecasts that follow. Returns false if there was nothing new to read.
  bool Fetch(const Node& source);

 private:
  Result<Node> ReadLiveObject(const ObjectRef& ref);

  const Operation& operation_;
  const source::Reader reader_;
  const LiveObjects& kustomizations_;
  std::map<std::string, Result<source::Revision>> revisions_;  // by URL and ref
  std::map<ObjectRef, Result<Node>> live_;
  std::map<std::string, Status> listed_kinds_;
};

}  // namespace flux::lifecycle
