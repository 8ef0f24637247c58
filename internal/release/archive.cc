#include "internal/release/archive.h"

#include <archive.h>
#include <archive_entry.h>

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "internal/base/c_handle.h"
#include "internal/base/strings.h"

namespace flux::release {
namespace {

std::unexpected<Error> TooLarge() {
  return Fail(ErrorCode::kInvalid, "it unpacks to more than the limit of {} MiB",
              kMaxUnpackedBytes >> 20);
}

// Not left to libarchive, which does not verify gzip's checksum.
Result<std::string> Gunzip(std::string_view compressed) {
  constexpr int kGzipOnly = 16;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kGzipOnly) != Z_OK) {
    return Fail(ErrorCode::kFailed, "out of memory");
  }
  const CHandle<z_stream, inflateEnd> end(&stream);
  stream.next_in = reinterpret_cast<const Bytef*>(compressed.data());
  stream.avail_in = compressed.size();

  std::string tar;
  std::array<char, 65536> buffer;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      return Fail(ErrorCode::kInvalid, "it is not a valid gzip file ({})",
                  stream.msg != nullptr ? stream.msg : "it ends too soon");
    }
    tar.append(buffer.data(), buffer.size() - stream.avail_out);
    if (tar.size() > kMaxUnpackedBytes) return TooLarge();
  }
  return tar;
}

std::unexpected<Error> TarError(archive* reader) {
  const char* cause = archive_error_string(reader);
  return Fail(ErrorCode::kInvalid, "it is not a valid tar file ({})",
              cause != nullptr ? cause : "it ends too soon");
}

Result<std::string> EntryPath(archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  const std::string_view path = name != nullptr ? name : "";
  if (path.size() > kMaxEntryPathBytes) {
    return Fail(ErrorCode::kInvalid, "it holds a path longer than the limit of {} bytes",
                kMaxEntryPathBytes);
  }
  Result<std::string> clean = CleanPath(path);
  if (!clean || path.starts_with('/')) {
    return Fail(ErrorCode::kInvalid, "its entry {} leads outside the archive", Quote(path));
  }
  return clean;
}

}  // namespace

Result<FileMap> UnpackArchive(std::string_view archive) {
  if (archive.size() > kMaxArchiveBytes) {
    return Fail(ErrorCode::kInvalid, "it is larger than the limit of {} MiB",
                kMaxArchiveBytes >> 20);
  }
  const std::string tar = TRY(Gunzip(archive));
  const CHandle<struct archive, archive_read_free> reader(archive_read_new());
  archive_read_support_format_tar(reader.get());
  if (archive_read_open_memory(reader.get(), tar.data(), tar.size()) != ARCHIVE_OK) {
    return TarError(reader.get());
  }

  FileMap files;
  size_t room = kMaxUnpackedBytes;  // a sparse file is larger than its place in the tar
  for (size_t count = 1;; ++count) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status == ARCHIVE_EOF) return files;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return TarError(reader.get());
    if (count > kMaxArchiveEntries) {
      return Fail(ErrorCode::kInvalid, "it has more than the limit of {} entries",
                  kMaxArchiveEntries);
    }
    const std::string path = TRY(EntryPath(entry));
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
      return Fail(ErrorCode::kInvalid, "its entry {} is not a regular file", Quote(path));
    }
    const auto size = static_cast<size_t>(archive_entry_size(entry));
    if (size > room) return TooLarge();
    room -= size;
    std::string& content = files[path];
    content.resize(size);
    if (archive_read_data(reader.get(), content.data(), size) != archive_entry_size(entry)) {
      return TarError(reader.get());
    }
  }
}

}  // namespace flux::release
