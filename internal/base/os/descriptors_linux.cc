#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "internal/base/os/descriptors_posix.h"

#include "internal/base/local_files.h"
#include "internal/base/strings.h"

namespace flux::os {

std::optional<Pipe> OpenPipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

UniqueFd OpenNonBlockingUnixSocket() {
  return UniqueFd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

int CloseOtherFilesOnSpawn(posix_spawn_file_actions_t& files) {
#ifdef __GLIBC__
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#else
  // musl cannot close a range, but passes over a descriptor that has been closed since.
  for (const std::string& name :
       ListLocalDirectory("/proc/self/fd").value_or(std::vector<std::string>())) {
    const int64_t fd = ParseInt(name).value_or(0);
    if (fd > STDERR_FILENO) posix_spawn_file_actions_addclose(&files, static_cast<int>(fd));
  }
#endif
  return 0;
}

}  // namespace flux::os
