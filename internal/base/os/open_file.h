// An open file, for content that is too large to hold in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "internal/base/result.h"

namespace flux::os {

// No child process inherits it. The const methods are safe to call from several threads.
class OpenFile {
 public:
  // A size for reads and writes that keeps both the buffers and the number of calls small.
  static constexpr size_t kPieceBytes = size_t{64} << 10;

  // kNotFound if there is no such file.
  static Result<std::unique_ptr<OpenFile>> ForReading(const std::string& path);
  // An empty private file in the first of TemporaryDirectories() that can be written to. It has no
  // name, so it goes with this object even if the process is killed.
  static Result<std::unique_ptr<OpenFile>> Temporary();
  virtual ~OpenFile() = default;

  virtual uint64_t size() const = 0;
  // Not buffered.
  virtual Status Append(std::string_view bytes) = 0;
  // Returns fewer than `size` bytes only at the end of the file.
  virtual Result<std::string> ReadAt(uint64_t offset, size_t size) const = 0;
  // As ReplaceWithPrivateFile(), with this file's content.
  virtual Status CopyTo(const std::string& path) const = 0;

  // Passes all of the file to `sink`, and stops at its first error.
  Status ReadInPieces(const std::function<Status(std::string_view)>& sink) const {
    for (uint64_t offset = 0;; offset += kPieceBytes) {
      const std::string piece = TRY(ReadAt(offset, kPieceBytes));
      TRY(sink(piece));
      if (piece.size() < kPieceBytes) return {};
    }
  }
};

}  // namespace flux::os
