// A release's manifests.tar.gz.
#pragma once

#include <cstddef>
#include <string_view>

#include "internal/base/file_view.h"

namespace flux::release {

// A real archive is under 100 kB, and unpacks to about ten files and under 1 MB.
inline constexpr size_t kMaxArchiveBytes = size_t{8} << 20;
inline constexpr size_t kMaxUnpackedBytes = size_t{32} << 20;
inline constexpr size_t kMaxArchiveEntries = 1000;
inline constexpr size_t kMaxEntryPathBytes = 255;

// The regular files. kInvalid for a damaged archive, one past a limit, a link, or a path that is
// absolute or leads outside.
Result<FileMap> UnpackArchive(std::string_view archive);

// Defined in a file that the build generates.
std::string_view EmbeddedArchive();

}  // namespace flux::release
