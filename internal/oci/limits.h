// What the registry client refuses, and how much it keeps. Each limit bounds time, memory or disk.
#pragma once

#include <cstddef>
#include <cstdint>

namespace flux::oci {

// A manifest, or one page of tags. A Flux artifact's manifest is under 1 kB.
inline constexpr size_t kMaxManifestBytes = size_t{4} << 20;
inline constexpr size_t kMaxJsonValues = 100'000;
// Image indexes inside one another.
inline constexpr int kMaxIndexDepth = 4;
inline constexpr size_t kMaxTags = 100'000;
inline constexpr int kMaxTagPages = 1000;
inline constexpr size_t kMaxTokenReplyBytes = size_t{64} << 10;
inline constexpr size_t kMaxDockerConfigBytes = size_t{1} << 20;

// A layer as it is stored, and as a tar file with its headers.
inline constexpr uint64_t kMaxLayerBytes = uint64_t{128} << 20;
inline constexpr uint64_t kMaxUnpackedBytes = uint64_t{256} << 20;
// Files, directories and links.
inline constexpr size_t kMaxEntries = 200'000;
// One path, and all of a layer's paths together, which stay in memory.
inline constexpr size_t kMaxPathBytes = 4096;
inline constexpr size_t kMaxTotalPathBytes = size_t{16} << 20;
// A layer may hold a larger file, but reading that file is kInvalid.
inline constexpr size_t kMaxReadBytes = size_t{64} << 20;

// Past these, the layers that were used longest ago go: unpacked in a process, and cached on disk.
inline constexpr size_t kMaxUnpackedLayers = 4;
inline constexpr size_t kMaxCachedLayers = 64;
inline constexpr uint64_t kMaxCachedBytes = uint64_t{512} << 20;

}  // namespace flux::oci
