#pragma once

#include <string>
#include <utility>

#include "internal/base/result.h"

namespace flux::tfserver {

// A place for a Unix socket, in a new directory that only this user can enter. Both are removed
// with the object.
class SocketPath {
 public:
  // Under $TMPDIR if a socket can be there, and otherwise under /tmp.
  static Result<SocketPath> Create();

  SocketPath(SocketPath&& other) noexcept : directory_(std::exchange(other.directory_, "")) {}
  ~SocketPath();

  std::string path() const;

 private:
  explicit SocketPath(std::string directory) : directory_(std::move(directory)) {}

  std::string directory_;
};

}  // namespace flux::tfserver
