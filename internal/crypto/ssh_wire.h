// SSH's encoding of numbers and strings (RFC 4251, section 5).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace flux::crypto {

inline std::string SshUint32(uint32_t value) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

// Each part in turn, after its length.
template <typename... Parts>
std::string SshStrings(const Parts&... parts) {
  std::string bytes;
  for (const std::string_view part : {std::string_view(parts)...}) {
    bytes.append(SshUint32(static_cast<uint32_t>(part.size()))).append(part);
  }
  return bytes;
}

// Reading past the end yields zeros and empty strings, and clears ok().
class SshReader {
 public:
  explicit SshReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Bytes(size_t count) {
    ok_ = ok_ && count <= rest_.size();
    if (!ok_) return {};
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  uint32_t Uint32() {
    uint32_t value = 0;
    for (const char byte : Bytes(4)) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }

  std::string_view String() { return Bytes(Uint32()); }

  std::string_view rest() const { return rest_; }
  bool ok() const { return ok_; }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace flux::crypto
