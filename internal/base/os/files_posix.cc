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
#include "internal/base/os/open_file.h"
#include "internal/base/os/paths.h"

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

Status Replace(const std::string& path, const std::function<Status(int fd)>& fill) {
  std::string temporary = path + ".XXXXXX";
  const UniqueFd file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return SystemError("write", path);
  Status status = fill(file.get());
  if (status && rename(temporary.c_str(), path.c_str()) != 0) status = SystemError("write", path);
  if (!status) unlink(temporary.c_str());
  return status;
}

class PosixFile final : public OpenFile {
 public:
  PosixFile(UniqueFd file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

  uint64_t size() const override {
    struct stat info{};
    return fstat(file_.get(), &info) == 0 ? info.st_size : 0;
  }

  Status Append(std::string_view bytes) override { return WriteAll(file_.get(), bytes, name_); }

  Result<std::string> ReadAt(uint64_t offset, size_t size) const override {
    std::string bytes(size, '\0');
    size_t filled = 0;
    while (filled < size) {
      const ssize_t count = pread(file_.get(), bytes.data() + filled, size - filled,
                                  static_cast<off_t>(offset + filled));
      if (count == 0) break;
      if (count < 0 && errno != EINTR) return SystemError("read", name_);
      if (count > 0) filled += count;
    }
    bytes.resize(filled);
    return bytes;
  }

  Status CopyTo(const std::string& path) const override {
    return Replace(path, [&](int fd) {
      return ReadInPieces([&](std::string_view piece) { return WriteAll(fd, piece, path); });
    });
  }

 private:
  UniqueFd file_;
  std::string name_;  // for messages
};

}  // namespace

Result<std::unique_ptr<OpenFile>> OpenFile::ForReading(const std::string& path) {
  UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return SystemError("read", path);
  return std::make_unique<PosixFile>(std::move(file), path);
}

Result<std::unique_ptr<OpenFile>> OpenFile::Temporary() {
  for (const std::string& directory : TemporaryDirectories()) {
    std::string path = directory + "/flux-XXXXXX";
    UniqueFd file(mkostemp(path.data(), O_CLOEXEC));
    if (!file) continue;
    unlink(path.c_str());
    return std::make_unique<PosixFile>(std::move(file), "a temporary file in " + directory);
  }
  return Fail(ErrorCode::kFailed,
              "cannot create a temporary file. Set TMPDIR to a writable folder");
}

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
  return Replace(path, [&](int fd) { return WriteAll(fd, content, path); });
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
