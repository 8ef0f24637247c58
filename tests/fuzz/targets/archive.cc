#include "internal/release/archive.h"
#include "internal/release/version.h"
#include "tests/fuzz/targets.h"
#include "tests/support/tar_builder.h"

namespace flux::fuzz {
namespace {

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
  CheckArchive(test::Gzip(test::WithChecksums(std::string(input))));
  if (const Result<release::Version> version = release::ParseVersion(input)) {
    const std::string text = version->ToString();
    Require(release::ParseVersion(text) == *version, "a version reads back");
    Require(!text.contains('/'), "a version is safe in a path");
  }
}

}  // namespace flux::fuzz
