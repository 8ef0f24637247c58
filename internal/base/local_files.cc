#include "internal/base/local_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "internal/base/environment.h"
#include "internal/base/unique_fd.h"

namespace flux {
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

Result<std::string> ReadLocalFile(const std::string& path, size_t max_bytes) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return SystemError("read", path);
  std::string content;
  std::array<char, 65536> buffer;
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) return SystemError("read", path);
    if (count > 0) content.append(buffer.data(), count);
    if (content.size() > max_bytes) {
      return Fail(ErrorCode::kInvalid, "{} is larger than the limit of {} bytes", path, max_bytes);
    }
  }
  return content;
}

Status WritePrivateFile(const std::string& path, std::string_view content) {
  for (size_t slash = path.find('/', 1); slash != path.npos; slash = path.find('/', slash + 1)) {
    mkdir(path.substr(0, slash).c_str(), 0700);  // a failure that matters shows below
  }
  std::string temporary = path + ".XXXXXX";
  const UniqueFd file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return SystemError("write", path);
  Status status = WriteAll(file.get(), content, path);
  if (status && rename(temporary.c_str(), path.c_str()) != 0) status = SystemError("write", path);
  if (!status) unlink(temporary.c_str());
  return status;
}

std::string ExpandHome(std::string_view path) {
  const std::string home = GetEnv("HOME");
  if (home.empty() || (path != "~" && !path.starts_with("~/"))) return std::string(path);
  return home + std::string(path.substr(1));
}

std::string CacheDirectory() {
  if (std::string chosen = GetEnv("FLUX_PROVIDER_CACHE_DIR"); !chosen.empty()) return chosen;
  std::string caches = GetEnv("XDG_CACHE_HOME");
  if (caches.empty() && !GetEnv("HOME").empty()) caches = ExpandHome("~/.cache");
  return caches.empty() ? "" : caches + "/terraform-provider-flux";
}

}  // namespace flux
