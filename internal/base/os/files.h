// The file operations that <filesystem> and <fstream> cannot do safely: those that set permissions
// at creation, check an owner, or keep a file from child processes. "Private" means that only the
// current user has access.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "internal/base/result.h"

namespace flux::os {

// Passes the file's bytes to `sink` in pieces, and stops at its first error. kNotFound if there is
// no such file.
Status ReadFile(const std::string& path, const std::function<Status(std::string_view)>& sink);

// Writes a private file and renames it to `path`, so a concurrent reader sees the old content or
// the new. The directory must exist.
Status ReplaceWithPrivateFile(const std::string& path, std::string_view content);

// Creates `path` and its missing parents as private directories. A failure is not reported, since
// the write that needed the directory reports it.
void CreatePrivateDirectories(const std::string& path);

// Creates a private directory whose path is `prefix` and kUniqueSuffixLength random characters,
// and returns that path.
Result<std::string> CreateUniqueDirectory(const std::string& prefix);
inline constexpr size_t kUniqueSuffixLength = 6;

// Whether `path` is a regular file, not a symbolic link, that the current user owns and no other
// user may write to.
bool IsWritableOnlyByUser(const std::string& path);

}  // namespace flux::os
