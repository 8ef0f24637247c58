#include "internal/tf/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "internal/base/c_handle.h"
#include "internal/document/utf8.h"

namespace flux::tf {

std::string NormalizeText(std::string bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) return bytes;
  const std::string text = document::ToValidUtf8(bytes);
  utf8proc_uint8_t* composed = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &composed, static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const CHandle<utf8proc_uint8_t, std::free> owner(composed);
  // The text is valid, so only memory can have run out.
  if (length < 0) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(composed), static_cast<size_t>(length)};
}

}  // namespace flux::tf
