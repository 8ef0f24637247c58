#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "internal/base/result.h"

namespace flux::provider {

// Records what each resource in one Terraform run plans to do, so that the plan can refuse two
// resources that conflict. Terraform starts a process for each provider block, so this sees the
// resources of one block, which share one repository. Make each claim once for each plan.
// Thread-safe.
//
// A `location` is a directory and a branch, in words that can go in a message.
class RunClaims {
 public:
  struct Writer {
    std::string cluster;
    bool creates = false;

    // Terraform does not say which resource it is planning, and it plans a replacement twice: as an
    // update, and then as a create.
    bool MayReplace(const Writer& other) const {
      return other.cluster == cluster && !other.creates && creates;
    }
  };
  enum class Intent : uint8_t { kKeep, kRemove };

  // Refuses a second resource that writes `location`, since each would overwrite the other.
  Status ClaimWrite(const std::string& location, const Writer& writer);
  bool HasWriter(const std::string& location);
  // For a writer that moves away from `location`. Refuses another that writes it in the same run:
  // the move reads the files there and then removes them, whoever has written them meanwhile.
  Status ClaimDeparture(const std::string& location, const Writer& writer);

  // Refuses a second flux_install for the same namespace of the writer's cluster.
  Status ClaimInstall(const std::string& namespace_name, const Writer& writer);

  // Refuses a plan in which one resource keeps a Flux that another removes. That is what renaming a
  // resource without a `moved` block does.
  Status ClaimFlux(const std::string& address, const std::string& namespace_name, Intent intent);

  // Refuses a plan that removes files that a Flux without prune protection syncs, since that Flux
  // would prune itself. kKeep is for a read-only resource with such a Flux, and kRemove for a
  // writing resource that is destroyed or moved.
  Status ClaimSyncedFiles(const std::string& location, Intent intent);

  void Clear();

 private:
  std::mutex mutex_;
  std::map<std::string, std::vector<Writer>> writers_;
  std::map<std::string, Writer> departures_;
  // These two are by the cluster and the namespace.
  std::map<std::pair<std::string, std::string>, Writer> installers_;
  std::map<std::pair<std::string, std::string>, Intent> installations_;
  std::map<std::string, Intent> synced_files_;
};

}  // namespace flux::provider
