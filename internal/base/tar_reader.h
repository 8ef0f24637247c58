// Reading a tar.gz as a stream, in constant memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "internal/base/result.h"

namespace flux {

struct TarLimits {
  uint64_t unpacked_bytes = 0;  // a whole number of MiB, for the tar file and for its files' sizes
  size_t entries = 0;
  size_t path_bytes = 0;
};

struct TarEntry {
  enum class Kind : uint8_t { kFile, kDirectory, kSymbolicLink, kHardLink, kOther };

  Kind kind = Kind::kOther;
  std::string path;  // clean, and inside the archive
  std::string path_as_written;
  uint64_t size = 0;  // 0 unless it is a file
};

// Gives the next bytes, which stay valid until the next call. Empty at the end.
using ByteSource = std::function<Result<std::string_view>()>;

// Calls `on_entry` for each entry in order, and after a file's entry `on_content` for each piece of
// that file. An error from any of the three functions is returned as it is. kInvalid for a damaged
// archive, one past a limit, or a path that is absolute or leads outside; those messages call the
// archive "it". The checksum comes last, so trust nothing until this has succeeded.
Status ReadTarGz(const ByteSource& source, const TarLimits& limits,
                 const std::function<Status(const TarEntry&)>& on_entry,
                 const std::function<Status(std::string_view)>& on_content);

}  // namespace flux
