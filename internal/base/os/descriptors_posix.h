// File descriptors, for the POSIX files of this folder only. The functions are those that POSIX
// systems each do in their own way.
#pragma once

#include <spawn.h>
#include <unistd.h>

#include <optional>
#include <utility>

namespace flux::os {

// Owns a file descriptor. A negative one, as a failed system call returns, means none.
class UniqueFd {
 public:
  explicit UniqueFd(int fd = -1) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

struct Pipe {
  UniqueFd reader;
  UniqueFd writer;
};

// No child process inherits these descriptors. On failure they return nothing, and set errno.
std::optional<Pipe> OpenPipe();
UniqueFd OpenNonBlockingUnixSocket();

// Leaves the child only its standard streams, whatever the libraries have opened. Call it after the
// other actions have been added. Returns flags for the spawn's attributes.
int CloseOtherFilesOnSpawn(posix_spawn_file_actions_t& files);

}  // namespace flux::os
