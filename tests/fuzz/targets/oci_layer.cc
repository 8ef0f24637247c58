#include <algorithm>

#include "internal/oci/layer.h"
#include "tests/fuzz/targets.h"
#include "tests/support/tar_builder.h"

namespace flux::fuzz {
namespace {

void CheckDirectory(const FileView& files, const std::string& directory) {
  const Result<std::vector<std::string>> names = files.List(directory);
  Require(names && std::ranges::adjacent_find(*names, std::greater_equal()) == names->end(),
          "a directory lists each name once, in order");
  for (const std::string& name : *names) {
    const std::string path = JoinPath(directory, name);
    Require(!name.empty() && CleanPath(path) == path, "every path stays inside the layer");
    if (files.Stat(path) == FileView::Kind::kDirectory) {
      CheckDirectory(files, path);
    } else {
      Require(!FailedWith(files.Read(path), ErrorCode::kNotFound), "a listed file exists");
    }
  }
}

void CheckLayer(std::string_view archive) {
  const auto file = os::OpenFile::Temporary();
  Require(file && (*file)->Append(archive), "the input is saved");
  const auto files = oci::UnpackLayer(Context(), **file);
  if (files) return CheckDirectory(**files, "");
  Require(files.error().code == ErrorCode::kInvalid, "a bad layer is invalid input");
}

}  // namespace

// A tar.gz or a tar.
void OciLayer(std::string_view input) {
  CheckLayer(input.starts_with("\x1f\x8b") ? std::string(input)
                                           : test::Gzip(test::WithChecksums(std::string(input))));
}

}  // namespace flux::fuzz
