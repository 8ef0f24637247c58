#include "internal/tf/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "internal/base/c_handle.h"

namespace flux::tf {
namespace {

const utf8proc_uint8_t* Bytes(const std::string& text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string ReplaceInvalidBytes(const std::string& bytes) {
  std::string text;
  for (size_t at = 0; at < bytes.size();) {
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(
        Bytes(bytes) + at, static_cast<utf8proc_ssize_t>(bytes.size() - at), &code_point);
    if (length > 0) {
      text.append(bytes, at, length);
      at += length;
    } else {
      text += "\uFFFD";
      ++at;
    }
  }
  return text;
}

}  // namespace

std::string NormalizeText(std::string bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) return bytes;
  const std::string text = ReplaceInvalidBytes(bytes);
  utf8proc_uint8_t* composed = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(Bytes(text), std::ssize(text), &composed,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const CHandle<utf8proc_uint8_t, std::free> owner(composed);
  // The text is valid, so only memory can have run out.
  if (length < 0) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(composed), static_cast<size_t>(length)};
}

}  // namespace flux::tf
