#include "internal/release/archive.h"
#include <zlib.h>
#include "internal/release/version.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

// Gives each tar header its checksum, or no mutation of a header would get past it.
std::string WithChecksums(std::string tar) {
  constexpr size_t kBlock = 512;
  constexpr size_t kChecksumAt = 148;
  constexpr size_t kMagicAt = 257;
  for (size_t at = 0; at + kBlock <= tar.size(); at += kBlock) {
    if (tar.compare(at + kMagicAt, 5, "ustar") != 0) continue;
    tar.replace(at + kChecksumAt, 8, 8, ' ');
    unsigned sum = 0;
    for (const unsigned char byte : std::string_view(tar).substr(at, kBlock)) sum += byte;
    tar.replace(at + kChecksumAt, 7, fmt::format("{:06o}{}", sum, '\0'));
  }
  return tar;
}

std::string Gzip(std::string bytes) {
  constexpr int kGzip = 16;
  z_stream stream{};
  deflateInit2(&stream, Z_NO_COMPRESSION, Z_DEFLATED, 9 + kGzip, 1, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  Require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "the input is compressed");
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

void CheckArchive(std::string_view archive) {
  const Result<FileMap> files = release::UnpackArchive(archive);
  if (!files) {
    Require(files.error().code == ErrorCode::kInvalid, "a bad archive is invalid input");
    return;
  }
  size_t bytes = 0;
  for (const auto& [path, content] : *files) {
    Require(CleanPath(path) == path, "every path stays inside the archive");
    bytes += content.size();
  }
  Require(bytes <= release::kMaxUnpackedBytes, "the unpacked size is bounded");
}

}  // namespace

// A tar.gz, a tar, or a release's version.
void Archive(std::string_view input) {
  CheckArchive(input);
  CheckArchive(Gzip(WithChecksums(std::string(input))));
  if (const Result<release::Version> version = release::ParseVersion(input)) {
    const std::string text = version->ToString();
    Require(release::ParseVersion(text) == *version, "a version reads back");
    Require(!text.contains('/'), "a version is safe in a path");
  }
}

}  // namespace flux::fuzz
