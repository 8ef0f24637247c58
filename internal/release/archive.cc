#include "internal/release/archive.h"

#include <utility>

#include "internal/base/strings.h"
#include "internal/base/tar_reader.h"

namespace flux::release {

Result<FileMap> UnpackArchive(std::string_view archive) {
  if (archive.size() > kMaxArchiveBytes) {
    return Fail(ErrorCode::kInvalid, "it is larger than the limit of {} MiB",
                kMaxArchiveBytes >> 20);
  }
  FileMap files;
  std::string* content = nullptr;
  const auto on_entry = [&](const TarEntry& entry) -> Status {
    if (entry.kind == TarEntry::Kind::kDirectory) return {};
    if (entry.kind != TarEntry::Kind::kFile) {
      return Fail(ErrorCode::kInvalid, "its entry {} is not a regular file", Quote(entry.path));
    }
    content = &files[entry.path];
    content->clear();
    return {};
  };
  const auto on_content = [&](std::string_view piece) -> Status {
    content->append(piece);
    return {};
  };
  TRY(ReadTarGz([&] { return std::exchange(archive, {}); },
                {kMaxUnpackedBytes, kMaxArchiveEntries, kMaxEntryPathBytes}, on_entry, on_content));
  return files;
}

}  // namespace flux::release
