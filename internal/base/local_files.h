// The machine's own file system.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"

namespace flux {

// kNotFound if there is no such file; kInvalid, without reading on, if it exceeds `max_bytes`.
Result<std::string> ReadLocalFile(const std::string& path, size_t max_bytes);

// Replaces the file in one step, so a concurrent reader sees the old content or the new. The file,
// and any directory made for it, is private to the user.
Status WritePrivateFile(const std::string& path, std::string_view content);

// The names in a directory, sorted. kNotFound if there is no such directory.
Result<std::vector<std::string>> ListLocalDirectory(const std::string& path);

// The absolute path of a directory, with "~/" expanded and symbolic links followed. kNotFound if
// nothing is there.
Result<std::string> ResolveLocalDirectory(const std::string& path);

// Replaces a leading "~/" with the user's home directory.
std::string ExpandHome(std::string_view path);

// Where the provider may keep what it can fetch again: $FLUX_PROVIDER_CACHE_DIR, or
// terraform-provider-flux in the system's folder for a user's caches. Empty if there is neither.
std::string CacheDirectory();

}  // namespace flux
