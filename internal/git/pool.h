#pragma once

#include <memory>
#include <string>

#include "internal/base/local_files.h"
#include "internal/git/options.h"
#include "internal/git/remote.h"

namespace flux::git {

// Hands out Remotes; a process needs one pool. Equal options give the same Remote, and so the same
// connection. All Remotes for one URL share what they fetch, and queue their commits rather than
// race. Safe to share between threads, and a Remote may outlive it.
class Pool {
 public:
  // Fetched objects are kept below `cache_directory` for later runs, unless it is empty.
  explicit Pool(std::string cache_directory = CacheDirectory());
  ~Pool();

  // Does no network I/O. kInvalid if a key cannot be read or unlocked, or if settings are partial
  // or contradict each other. Only Commit() needs a `committer`.
  Result<std::shared_ptr<Remote>> Open(const Access& access, const Committer& committer = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace flux::git
