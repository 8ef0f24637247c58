#include "internal/document/utf8.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace flux::document {
namespace {

// The length of the sequence that starts `text`, or 0 if it is not valid.
size_t Decode(std::string_view text, unsigned& code_point) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  return rapidjson::UTF8<>::Decode(stream, &code_point) ? stream.Tell() : 0;
}

size_t ValidPrefix(std::string_view text) {
  size_t valid = 0;
  while (valid < text.size()) {
    unsigned code_point = 0;
    const bool ascii = static_cast<unsigned char>(text[valid]) < 0x80;
    const size_t length = ascii ? 1 : Decode(text.substr(valid), code_point);
    if (length == 0) break;
    valid += length;
  }
  return valid;
}

}  // namespace

char32_t ConsumeCodePoint(std::string_view& text) {
  unsigned code_point = 0;
  const size_t length = Decode(text, code_point);
  text.remove_prefix(length == 0 ? 1 : length);
  return length == 0 ? U'\uFFFD' : code_point;
}

bool IsUtf8(std::string_view text) { return ValidPrefix(text) == text.size(); }

std::string ToValidUtf8(std::string_view text) {
  std::string valid;
  for (size_t length = ValidPrefix(text); length < text.size(); length = ValidPrefix(text)) {
    valid.append(text.substr(0, length)).append("\uFFFD");
    text.remove_prefix(length + 1);
  }
  return valid.append(text);
}

}  // namespace flux::document
