#pragma once

#include <string>

namespace flux::tf {

// `bytes` as Terraform stores a string: UTF-8 in Unicode's composed form (NFC), with U+FFFD for
// each byte that is not UTF-8.
std::string NormalizeText(std::string bytes);

}  // namespace flux::tf
