#include "internal/base/tar_reader.h"

#include <archive.h>
#include <archive_entry.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "internal/base/c_handle.h"
#include "internal/base/file_view.h"
#include "internal/base/strings.h"

namespace flux {
namespace {

constexpr size_t kBufferBytes = size_t{64} << 10;

std::unexpected<Error> TooLarge(uint64_t limit) {
  return Fail(ErrorCode::kInvalid, "it unpacks to more than the limit of {} MiB", limit >> 20);
}

// Decompression is not left to libarchive, which does not verify gzip's checksum.
class GzipReader {
 public:
  GzipReader(const ByteSource& source, uint64_t limit) : source_(source), limit_(limit) {
    constexpr int kGzipOnly = 16;
    inflateInit2(&stream_, MAX_WBITS + kGzipOnly);  // if this fails, so does inflate()
  }
  GzipReader(const GzipReader&) = delete;
  ~GzipReader() { inflateEnd(&stream_); }

  // A ByteSource. A gzip file may have several members, whose contents follow one another.
  Result<std::string_view> Next() {
    std::string_view piece;
    while (piece.empty()) {
      if (member_ended_) {
        TRY(Refill());
        if (stream_.avail_in == 0) break;
        inflateReset(&stream_);
      }
      piece = TRY(Inflate());
    }
    return piece;
  }

  // Reads on to the checksum of the current member.
  Status Finish() {
    while (!member_ended_) TRY(Inflate());
    return {};
  }

 private:
  Status Refill() {
    if (stream_.avail_in > 0) return {};
    const std::string_view input = TRY(source_());
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    return {};
  }

  Result<std::string_view> Inflate() {
    TRY(Refill());
    stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
    stream_.avail_out = buffer_.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      return Fail(ErrorCode::kInvalid, "it is not a valid gzip file ({})",
                  stream_.msg != nullptr ? stream_.msg : "it ends too soon");
    }
    member_ended_ = status == Z_STREAM_END;
    const std::string_view piece(buffer_.data(), buffer_.size() - stream_.avail_out);
    total_ += piece.size();
    if (total_ > limit_) return TooLarge(limit_);
    return piece;
  }

  const ByteSource& source_;
  const uint64_t limit_;
  z_stream stream_{};
  std::string buffer_ = std::string(kBufferBytes, '\0');
  uint64_t total_ = 0;
  bool member_ended_ = false;
};

// What libarchive reads from.
struct Input {
  GzipReader gzip;
  Status status;  // a failure of `gzip`, which libarchive cannot carry
};

la_ssize_t Supply(archive*, void* self, const void** bytes) {
  Input& input = *static_cast<Input*>(self);
  const Result<std::string_view> piece = input.gzip.Next();
  if (!piece) {
    input.status = std::unexpected(piece.error());
    return ARCHIVE_FATAL;
  }
  *bytes = piece->data();
  return std::ssize(*piece);
}

Status Explain(archive* reader, const Input& input) {
  TRY(input.status);
  const char* cause = archive_error_string(reader);
  return Fail(ErrorCode::kInvalid, "it is not a valid tar file ({})",
              cause != nullptr ? cause : "it ends too soon");
}

TarEntry::Kind KindOf(archive_entry* header) {
  if (archive_entry_hardlink(header) != nullptr) return TarEntry::Kind::kHardLink;
  switch (archive_entry_filetype(header)) {
    case AE_IFREG:
      return TarEntry::Kind::kFile;
    case AE_IFDIR:
      return TarEntry::Kind::kDirectory;
    case AE_IFLNK:
      return TarEntry::Kind::kSymbolicLink;
    default:
      return TarEntry::Kind::kOther;
  }
}

Result<TarEntry> Describe(archive_entry* header, size_t max_path_bytes) {
  const char* name = archive_entry_pathname(header);
  const std::string_view path = name != nullptr ? name : "";
  if (path.size() > max_path_bytes) {
    return Fail(ErrorCode::kInvalid, "it holds a path longer than the limit of {} bytes",
                max_path_bytes);
  }
  Result<std::string> clean = CleanPath(path);
  if (!clean || path.starts_with('/')) {
    return Fail(ErrorCode::kInvalid, "its entry {} leads outside the archive", Quote(path));
  }
  TarEntry entry{KindOf(header), *std::move(clean), std::string(path)};
  if (entry.kind == TarEntry::Kind::kFile) entry.size = archive_entry_size(header);
  return entry;
}

}  // namespace

Status ReadTarGz(const ByteSource& source, const TarLimits& limits,
                 const std::function<Status(const TarEntry&)>& on_entry,
                 const std::function<Status(std::string_view)>& on_content) {
  Input input{GzipReader(source, limits.unpacked_bytes)};
  const CHandle<archive, archive_read_free> reader(archive_read_new());
  archive_read_support_format_tar(reader.get());
  if (archive_read_open(reader.get(), &input, nullptr, Supply, nullptr) != ARCHIVE_OK) {
    return Explain(reader.get(), input);
  }

  std::string buffer(kBufferBytes, '\0');
  uint64_t room = limits.unpacked_bytes;  // a sparse file is larger than its place in the tar
  for (size_t count = 1;; ++count) {
    archive_entry* header = nullptr;
    const int status = archive_read_next_header(reader.get(), &header);
    TRY(input.status);
    if (status == ARCHIVE_EOF) return input.gzip.Finish();
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return Explain(reader.get(), input);
    if (count > limits.entries) {
      return Fail(ErrorCode::kInvalid, "it has more than the limit of {} entries", limits.entries);
    }
    const TarEntry entry = TRY(Describe(header, limits.path_bytes));
    if (entry.size > room) return TooLarge(limits.unpacked_bytes);
    room -= entry.size;
    TRY(on_entry(entry));
    for (uint64_t left = entry.size; left > 0;) {
      const la_ssize_t size =
          archive_read_data(reader.get(), buffer.data(), std::min<uint64_t>(left, buffer.size()));
      if (size <= 0) return Explain(reader.get(), input);
      TRY(on_content(std::string_view(buffer.data(), size)));
      left -= size;
    }
  }
}

}  // namespace flux
