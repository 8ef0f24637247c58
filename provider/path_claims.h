#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "internal/base/result.h"

namespace flux::provider {

// The directories that this run's resources write. Two that wrote the same one would overwrite each
// other, and destroying either would make the other's Flux prune itself. Thread-safe.
class PathClaims {
 public:
  struct Claimant {
    std::string cluster;
    bool creates = false;
  };

  // `place` names the branch and the directory. It needs no repository: Terraform starts a process
  // for each provider block, and a block has one. Call it once for each plan.
  Status Claim(const std::string& place, const Claimant& claimant);
  void Clear();

 private:
  std::mutex mutex_;
  std::map<std::string, std::vector<Claimant>> claims_;
};

}  // namespace flux::provider
