// macOS cannot mark a descriptor as it creates it. CloseOtherFilesOnSpawn() covers the gap.
#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "internal/base/os/descriptors_posix.h"

namespace flux::os {

std::optional<Pipe> OpenPipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return std::nullopt;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

UniqueFd OpenNonBlockingUnixSocket() {
  UniqueFd opened(socket(AF_UNIX, SOCK_STREAM, 0));
  if (!opened) return opened;
  fcntl(opened.get(), F_SETFD, FD_CLOEXEC);
  fcntl(opened.get(), F_SETFL, O_NONBLOCK);
  return opened;
}

int CloseOtherFilesOnSpawn(posix_spawn_file_actions_t& /*files*/) {
  return POSIX_SPAWN_CLOEXEC_DEFAULT;
}

}  // namespace flux::os
