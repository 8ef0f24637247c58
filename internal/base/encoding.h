// Bytes as text, and their digest.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/result.h"

namespace flux {

// The standard alphabet, padded, on one line.
std::string Base64Encode(std::string_view bytes);
// Ignores white space, and accepts missing padding. The error never quotes the input.
Result<std::string> Base64Decode(std::string_view text);

std::string HexEncode(std::string_view bytes);
// The 32 raw bytes.
std::string Sha256(std::string_view bytes);

}  // namespace flux
