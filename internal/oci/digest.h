// Digests, which name a manifest or a layer by its bytes.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/os/open_file.h"

namespace flux::oci {

// Whether `text` is "sha256:" and 64 lower-case hex digits, and so is safe in a URL or a path.
bool IsDigest(std::string_view text);

std::string DigestOf(std::string_view bytes);
Result<std::string> DigestOf(const os::OpenFile& file);

}  // namespace flux::oci
