// Archives for tests. A program that uses these must link zlib.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/format.h"

namespace flux::test {

inline constexpr size_t kTarBlock = 512;

// Gives each tar header its checksum, or no mutation of a header would get past it.
inline std::string WithChecksums(std::string tar) {
  constexpr size_t kChecksumAt = 148;
  constexpr size_t kMagicAt = 257;
  for (size_t at = 0; at + kTarBlock <= tar.size(); at += kTarBlock) {
    if (tar.compare(at + kMagicAt, 5, "ustar") != 0) continue;
    tar.replace(at + kChecksumAt, 8, 8, ' ');
    unsigned sum = 0;
    for (const unsigned char byte : std::string_view(tar).substr(at, kTarBlock)) sum += byte;
    tar.replace(at + kChecksumAt, 7, fmt::format("{:06o}{}", sum, '\0'));
  }
  return tar;
}

inline std::string Gzip(std::string bytes, int level = Z_NO_COMPRESSION) {
  constexpr int kGzip = 16;
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, 9 + kGzip, 1, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) std::abort();
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

struct TarItem {
  std::string path;  // at most 100 bytes
  std::string content;
  char type = '0';  // as in the ustar format: '1' and '2' are links, and '5' is a directory
  std::optional<uint64_t> claimed_size;
};

// Without the two empty blocks that end an archive, so that results can be joined.
inline std::string TarBlocks(const std::vector<TarItem>& items) {
  std::string tar;
  for (const TarItem& item : items) {
    std::string header(kTarBlock, '\0');
    const auto put = [&](size_t at, std::string_view text) {
      header.replace(at, text.size(), text);
    };
    put(0, item.path);
    put(100, "0000644");
    put(124, fmt::format("{:011o}", item.claimed_size.value_or(item.content.size())));
    header[156] = item.type;
    if (item.type == '1' || item.type == '2') put(157, "target");
    put(257, "ustar");
    put(263, "00");
    tar += WithChecksums(header) + item.content;
    tar.append((kTarBlock - (tar.size() % kTarBlock)) % kTarBlock, '\0');
  }
  return tar;
}

inline std::string TarGz(const std::vector<TarItem>& items) {
  return Gzip(TarBlocks(items).append(2 * kTarBlock, '\0'));
}

}  // namespace flux::test
