#pragma once

#include "internal/document/node.h"

namespace flux::document {

// RFC 7386: maps merge key by key, null removes a key, and anything else replaces what was there.
void ApplyMergePatch(Node& target, const Node& patch);

}  // namespace flux::document
