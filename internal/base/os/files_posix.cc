#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "internal/base/os/descriptors_posix.h"
#include "internal/base/os/files.h"

namespace flux::os {
namespace {

std::unexpected<Error> SystemError(std::string_view verb, std::string_view path) {
  const int number = errno;
  return Fail(number == ENOENT ? ErrorCode::kNotFound : ErrorCode::kFailed, "cannot {} {}: {}",
              verb, path, std::generic_category().message(number));
}

Status WriteAll(int fd, std::string_view content, std::string_view path) {
  while (!content.empty()) {
    const ssize_t count = write(fd, content.data(), content.size());
    if (count < 0 && errno != EINTR) return SystemError("write", path);
    if (count > 0) content.remove_prefix(count);
  }
  return {};
}

}  // namespace

Status ReadFile(const std::string& path, const std::function<Status(std::string_view)>& sink) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return SystemError("read", path);
  std::array<char, 65536> buffer;
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) return SystemError("read", path);
    if (count > 0) TRY(sink(std::string_view(buffer.data(), count)));
  }
  return {};
}

Status ReplaceWithPrivateFile(const std::string& path, std::string_view content) {
  std::string temporary = path + ".XXXXXX";
  const UniqueFd file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return SystemError("write", path);
  Status status = WriteAll(file.get(), content, path);
  if (status && rename(temporary.c_str(), path.c_str()) != 0) status = SystemError("write", path);
  if (!status) unlink(temporary.c_str());
  return status;
}

void CreatePrivateDirectories(const std::string& path) {
  for (size_t slash = path.find('/', 1); slash != path.npos; slash = path.find('/', slash + 1)) {
    mkdir(path.substr(0, slash).c_str(), 0700);
  }
  mkdir(path.c_str(), 0700);
}

Result<std::string> CreateUniqueDirectory(const std::string& prefix) {
  std::string path = prefix + std::string(kUniqueSuffixLength, 'X');
  if (mkdtemp(path.data()) == nullptr) return SystemError("create the directory", path);
  return path;
}

bool IsWritableOnlyByUser(const std::string& path) {
  struct stat info{};
  return lstat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) && info.st_uid == geteuid() &&
         (info.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace flux::os
