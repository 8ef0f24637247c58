// A read-only tree of files, so that a build can read a Git commit, a release or a map alike.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"

namespace flux {

// Paths are relative to the root and clean (see CleanPath); the root itself is "".
// Implementations are safe to read from several threads.
class FileView {
 public:
  enum class Kind { kMissing, kFile, kDirectory };

  virtual ~FileView() = default;

  // A symbolic link is followed while it stays inside the tree, and is kInvalid otherwise.
  virtual Result<Kind> Stat(std::string_view path) const = 0;
  // kNotFound unless `path` is a file.
  virtual Result<std::string> Read(std::string_view path) const = 0;
  // The names in a directory, sorted. kNotFound unless `path` is a directory.
  virtual Result<std::vector<std::string>> List(std::string_view path) const = 0;
  // A name for all that a directory holds, such that equal names in any views mean equal content.
  // Empty if the view cannot tell without reading it.
  virtual std::string ContentId(std::string_view /*directory*/) const { return ""; }
};

// Path to content.
using FileMap = std::map<std::string, std::string, std::less<>>;
// Path to new content, or to nothing for a removal.
using FileChanges = std::map<std::string, std::optional<std::string>, std::less<>>;

// Files in memory, optionally laid over another view, which must outlive this one.
class MemoryFiles final : public FileView {
 public:
  explicit MemoryFiles(FileMap files);
  MemoryFiles(const FileView& below, FileChanges changes)
      : below_(&below), changes_(std::move(changes)) {}

  Result<Kind> Stat(std::string_view path) const override;
  Result<std::string> Read(std::string_view path) const override;
  Result<std::vector<std::string>> List(std::string_view path) const override;
  std::string ContentId(std::string_view directory) const override;

 private:
  const FileView* below_ = nullptr;
  FileChanges changes_;
};

// The content of a file, or nothing if there is no such file.
Result<std::optional<std::string>> ReadIfPresent(const FileView& files, std::string_view path);

// Resolves "." and "..", and drops repeated, leading and trailing slashes: "./a//b/../c/" is
// "a/c". kInvalid if the path leaves the root.
Result<std::string> CleanPath(std::string_view path);
// Joins two clean paths, either of which may be the root.
std::string JoinPath(std::string_view directory, std::string_view name);
// The directory that holds a clean path.
std::string_view ParentPath(std::string_view path);
// Whether the clean `path` is `directory`, or lies below it.
bool IsWithin(std::string_view path, std::string_view directory);

}  // namespace flux
