#pragma once

#include <memory>
#include <string>

#include "internal/base/local_files.h"
#include "internal/oci/registry.h"

namespace flux::oci {

// Hands out Registries; a process needs one pool. An equal Access gives the same Registry, and so
// the same connections and token. All Registries share the layers that they pull, by digest. Safe
// to share between threads, and a Registry may outlive it.
class Pool {
 public:
  // Verified layers are kept below `cache_directory` for later runs, unless it is empty.
  explicit Pool(const std::string& cache_directory = CacheDirectory());
  ~Pool();

  // Does no network I/O. kInvalid if a certificate, key or proxy URL cannot be read.
  Result<std::shared_ptr<Registry>> Open(const Access& access);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace flux::oci
