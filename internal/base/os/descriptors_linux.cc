#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "internal/base/os/descriptors_posix.h"

namespace flux::os {

std::optional<Pipe> OpenPipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

UniqueFd OpenNonBlockingUnixSocket() {
  return UniqueFd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

void CloseOtherFilesOnSpawn(posix_spawn_file_actions_t& files) {
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
}

}  // namespace flux::os
