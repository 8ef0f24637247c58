#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "internal/base/result.h"

namespace flux::provider {

// What the resources of one run are planned to do, so that two that would get in each other's way
// are refused by the plan. Terraform starts a process for each provider block, so this sees one
// block, with its one repository. Make each claim once for each plan. Thread-safe.
class RunClaims {
 public:
  struct Writer {
    std::string cluster;
    bool creates = false;
  };
  enum class Use : uint8_t { kManages, kUninstalls };

  // Two resources that wrote the same directory would overwrite each other. `place` names the
  // branch and the directory.
  Status ClaimFiles(const std::string& place, const Writer& writer);
  bool IsWritten(const std::string& place);

  // A resource that is renamed with no `moved` block is a create and a destroy of the same Flux.
  Status ClaimFlux(const std::string& address, const std::string& namespace_name, Use use);

  // A Flux from before there were marks would prune itself if its writer took the files away.
  // kManages is for such a reader, and kUninstalls for a writer that is destroyed or moved.
  Status ClaimReadFiles(const std::string& place, Use use);

  void Clear();

 private:
  std::mutex mutex_;
  std::map<std::string, std::vector<Writer>> writers_;
  std::map<std::pair<std::string, std::string>, Use> uses_;
  std::map<std::string, Use> read_files_;
};

}  // namespace flux::provider
