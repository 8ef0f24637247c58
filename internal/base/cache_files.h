// Keeping a directory of cached files within bounds. Any number of processes may share one. Nothing
// here fails, since a cache may be read-only or may vanish.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace flux {

void MarkCacheFileUsed(const std::string& path);

// Of the files whose names start with `prefix`, removes those that were written or used longest
// ago, until both bounds hold. A file that a killed run left half written has the same prefix, and
// so goes in its turn.
void EvictCacheFiles(const std::string& directory, std::string_view prefix, size_t max_files,
                     uint64_t max_bytes = UINT64_MAX);

}  // namespace flux
