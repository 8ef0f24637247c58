// Layers that have been pulled: unpacked for this process, and as they were served for later ones,
// in CACHE/oci/layer-<hash>.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "internal/base/cancellable_mutex.h"
#include "internal/base/os/open_file.h"
#include "internal/oci/registry.h"

namespace flux::oci {

// Safe to share between threads, and any number of processes may share a directory. A cached file
// that is damaged, or that another user could have written, is a miss.
class LayerCache {
 public:
  // Gives a file with the bytes that the registry serves for the layer.
  using Download = std::function<Result<std::unique_ptr<os::OpenFile>>()>;

  // With an empty `cache_directory`, nothing is kept for later runs.
  explicit LayerCache(const std::string& cache_directory);

  // Calls `download` only on a miss, and verifies what it gives. Threads that want one layer at the
  // same time share one download. `layer` must have a well-formed digest.
  Result<std::shared_ptr<const FileView>> Get(const Context& context, const Descriptor& layer,
                                              const Download& download);

 private:
  struct Slot {
    Descriptor layer;
    CancellableMutex mutex{"another pull of the same layer"};
    std::shared_ptr<const FileView> files;  // null until a pull succeeds
  };

  std::shared_ptr<Slot> SlotFor(const Descriptor& layer);
  std::string PathOf(const Descriptor& layer) const;
  // Null on a miss.
  std::unique_ptr<os::OpenFile> Load(const Descriptor& layer) const;
  void Store(const Descriptor& layer, const os::OpenFile& file) const;

  const std::string directory_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Slot>> slots_;  // the most recently used first
};

}  // namespace flux::oci
