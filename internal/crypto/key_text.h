#pragma once

#include <string>
#include <string_view>

namespace flux::crypto {

// A PEM or armoured key, a CA bundle or known_hosts, without what editors and heredocs add: a BOM,
// carriage returns, and white space around each line and around the whole. The last line ends in a
// newline if it did before, so clean text is returned unchanged. Not for binary data.
std::string CleanKeyText(std::string_view text);

}  // namespace flux::crypto
