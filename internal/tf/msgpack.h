// Values in MessagePack, as they cross the wire. Errors never quote a value.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/tf/value.h"

namespace flux::tf {

// Nesting beyond this is refused. Only a dynamic attribute can come near it.
inline constexpr size_t kMaxValueDepth = 100;

Result<Value> DecodeMsgpack(std::string_view bytes, const Type& type);
// Fails if `value` is not of that type.
Result<std::string> EncodeMsgpack(const Value& value, const Type& type);

}  // namespace flux::tf
