#pragma once

#include <string>
#include <string_view>

namespace flux::document {

// Removes the first character of `text`, which must not be empty. A byte that does not start a
// valid sequence is removed alone, and reads as U+FFFD.
char32_t ConsumeCodePoint(std::string_view& text);

bool IsUtf8(std::string_view text);
// With U+FFFD in place of each invalid byte.
std::string ToValidUtf8(std::string_view text);

}  // namespace flux::document
