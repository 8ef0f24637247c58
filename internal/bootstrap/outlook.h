// Gives the forecast what it reads: commits from Git, and objects from the cluster.
#pragma once

#include <map>
#include <set>
#include <string>

#include "internal/bootstrap/goal.h"
#include "internal/forecast/forecast.h"

namespace flux::bootstrap {

source::Revision CheckoutOf(const git::Snapshot& commit);

// Each source and object is read once, so all the forecasts of one Outlook see the same. A source
// other than the root's is not fetched unless it is our own branch, or Fetch() has named it: most
// changes leave those alone. All that the constructor is given must outlive this.
class Outlook {
 public:
  Outlook(const Task& task, const Repository& repository,
          const cluster::LiveObjects& kustomizations)
      : task_(task), repository_(repository), kustomizations_(kustomizations) {}

  // The state of things that a forecast is for.
  struct Moment {
    const Node& source;  // the root's GitRepository; may be null
    const Node& root;    // may be null
    std::string flux_directory;
    Result<git::Snapshot> followed;   // what `source` names
    const git::Snapshot* our_branch;  // the branch that we commit to; null if it does not exist
  };
  Result<forecast::Forecast> Forecast(const Moment& moment);

  // Reads a GitRepository for the forecasts that follow. False if there was nothing new to read.
  bool Fetch(const Node& source);

 private:
  bool IsOurBranch(const Node& source) const;
  Result<Node> ReadLive(const ObjectRef& ref);

  const Task& task_;
  const Repository& repository_;
  const cluster::LiveObjects& kustomizations_;
  std::map<std::string, Result<git::Snapshot>> commits_;  // by URL and ref
  std::map<ObjectRef, Result<Node>> live_;
  std::map<std::string, Status> listed_kinds_;
};

}  // namespace flux::bootstrap
