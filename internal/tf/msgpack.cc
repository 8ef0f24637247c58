#include "internal/tf/msgpack.h"

#include <array>
#include <charconv>
#include <msgpack/pack.hpp>
#include <msgpack/unpack.hpp>

#include "internal/base/strings.h"
#include "internal/document/json.h"

namespace flux::tf {
namespace {

using Kind = Type::Kind;

std::unexpected<Error> Mismatch(const Type& type) {
  return Fail(ErrorCode::kInvalid, "the value is not of type {}", type.ToJson());
}

// Empty unless the object is a string or bytes.
std::string_view Text(const msgpack::object& object) {
  if (object.type == msgpack::type::STR) return {object.via.str.ptr, object.via.str.size};
  if (object.type == msgpack::type::BIN) return {object.via.bin.ptr, object.via.bin.size};
  return {};
}

// Without an exponent, as Terraform spells numbers.
std::string Decimal(double number) {
  std::array<char, 400> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr;
  return {digits.data(), end};
}

Result<Value> Decode(const msgpack::object& object, const Type& type);

Result<Value> DecodeNumber(const msgpack::object& object) {
  switch (object.type) {
    case msgpack::type::POSITIVE_INTEGER:
      return Value::Number(std::to_string(object.via.u64));
    case msgpack::type::NEGATIVE_INTEGER:
      return Value(object.via.i64);
    case msgpack::type::FLOAT32:
    case msgpack::type::FLOAT64:
      return Value::Number(Decimal(object.via.f64));
    case msgpack::type::STR:
      return Value::Number(std::string(Text(object)));
    default:
      return Mismatch(Type::Number());
  }
}

// A dynamic value is a pair: its type in JSON, then the value.
Result<Value> DecodeDynamic(const msgpack::object_array& pair) {
  if (pair.size != 2) return Mismatch(Type::Dynamic());
  const document::Node json = TRY(document::ParseJson(Text(pair.ptr[0])));
  Type exact = TRY(Type::FromJson(json));
  const Value value = TRY(Decode(pair.ptr[1], exact));
  return value.WithExactType(std::move(exact));
}

Result<Value> DecodeSequence(const msgpack::object_array& array, const Type& type) {
  std::vector<Value> items;
  for (size_t i = 0; i < array.size; ++i) {
    if (type.At(i) == nullptr) return Mismatch(type);
    items.push_back(TRY(Decode(array.ptr[i], *type.At(i))));
  }
  return type.kind() == Kind::kSet ? Value::Set(std::move(items)) : Value::List(std::move(items));
}

Result<Value> DecodeMapping(const msgpack::object_map& map, const Type& type) {
  Value::Members members;
  for (size_t i = 0; i < map.size; ++i) {
    const std::string_view key = Text(map.ptr[i].key);
    if (map.ptr[i].key.type != msgpack::type::STR || type.At(key) == nullptr) return Mismatch(type);
    members.emplace(key, TRY(Decode(map.ptr[i].val, *type.At(key))));
  }
  return Value::Map(std::move(members));
}

Result<Value> Decode(const msgpack::object& object, const Type& type) {
  const auto is = [&](msgpack::type::object_type wire) { return object.type == wire; };
  if (is(msgpack::type::NIL)) return Value();
  // An extension's payload may narrow down what the value can become, which is safe to ignore.
  if (is(msgpack::type::EXT)) return Value::Unknown();
  if (type.kind() == Kind::kNumber) return DecodeNumber(object);
  if (type.kind() == Kind::kBool && is(msgpack::type::BOOLEAN)) return Value(object.via.boolean);
  if (type.kind() == Kind::kString && is(msgpack::type::STR)) return Value(Text(object));
  if (type.kind() == Kind::kDynamic && is(msgpack::type::ARRAY)) {
    return DecodeDynamic(object.via.array);
  }
  if (type.is_sequence() && is(msgpack::type::ARRAY)) return DecodeSequence(object.via.array, type);
  if (type.is_mapping() && is(msgpack::type::MAP)) return DecodeMapping(object.via.map, type);
  return Mismatch(type);
}

// The type of a value in a dynamic attribute. One that the provider made is typed as a literal is.
Type TypeOf(const Value& value) {
  if (value.exact_type() != nullptr) return *value.exact_type();
  if (!value.has_value()) return Type::Dynamic();
  if (value.kind() == Value::Kind::kBool) return Type::Bool();
  if (value.kind() == Value::Kind::kNumber) return Type::Number();
  if (value.kind() == Value::Kind::kString) return Type::String();
  if (value.is_sequence()) {
    std::vector<Type> elements;
    for (const Value& item : value.items()) elements.push_back(TypeOf(item));
    return Type::Tuple(std::move(elements));
  }
  std::vector<std::pair<std::string, Type>> attributes;
  for (const auto& [key, member] : value.members()) attributes.emplace_back(key, TypeOf(member));
  return Type::Object(std::move(attributes));
}

class Encoder {
 public:
  Status Encode(const Value& value, const Type& type) {
    if (type.kind() == Kind::kDynamic) {
      const Type exact = TypeOf(value);
      if (exact.kind() != Kind::kDynamic) return EncodeDynamic(value, exact);
    }
    if (value.is_null()) {
      packer_.pack_nil();
    } else if (value.is_unknown()) {
      packer_.pack_ext(1, 0).pack_ext_body("", 1);
    } else if (type.kind() == Kind::kBool && value.kind() == Value::Kind::kBool) {
      value.AsBool() ? packer_.pack_true() : packer_.pack_false();
    } else if (type.kind() == Kind::kString && value.kind() == Value::Kind::kString) {
      EncodeText(value.text());
    } else if (type.kind() == Kind::kNumber && value.kind() == Value::Kind::kNumber) {
      EncodeNumber(value.text());
    } else if (type.is_sequence() && value.is_sequence()) {
      return EncodeSequence(value.items(), type);
    } else if (type.is_mapping() && value.kind() == Value::Kind::kMap) {
      return EncodeMapping(value.members(), type);
    } else {
      return Mismatch(type);
    }
    return {};
  }

  std::string Take() && { return std::move(output_.bytes); }

 private:
  struct Output {
    void write(const char* data, size_t size) { bytes.append(data, size); }
    std::string bytes;
  };

  void EncodeText(const std::string& text) {
    packer_.pack_str(text.size()).pack_str_body(text.data(), text.size());
  }

  void EncodeNumber(const std::string& decimal) {
    if (const std::optional<int64_t> whole = ParseInt(decimal)) {
      packer_.pack_int64(*whole);
    } else {
      EncodeText(decimal);
    }
  }

  Status EncodeDynamic(const Value& value, const Type& exact) {
    const std::string json = exact.ToJson();
    packer_.pack_array(2).pack_bin(json.size()).pack_bin_body(json.data(), json.size());
    return Encode(value, exact);
  }

  Status EncodeSequence(const std::vector<Value>& items, const Type& type) {
    packer_.pack_array(items.size());
    for (size_t i = 0; i < items.size(); ++i) {
      if (type.At(i) == nullptr) return Mismatch(type);
      TRY(Encode(items[i], *type.At(i)));
    }
    return {};
  }

  Status EncodeMapping(Value::Members members, const Type& type) {
    for (const std::string& name : type.names()) members.try_emplace(name);
    packer_.pack_map(members.size());
    for (const auto& [key, member] : members) {
      if (type.At(key) == nullptr) {
        return Fail(ErrorCode::kInvalid, "there is no attribute {}", Quote(key));
      }
      EncodeText(key);
      TRY(While(key, Encode(member, *type.At(key))));
    }
    return {};
  }

  Output output_;
  msgpack::packer<Output> packer_{output_};
};

}  // namespace

Result<Value> DecodeMsgpack(std::string_view bytes, const Type& type) {
  // Each element takes at least a byte, so a false length is refused before memory is reserved.
  const size_t most = bytes.size();
  const msgpack::unpack_limit limit(most, most, most, most, most, kMaxValueDepth);
  const auto refer_to_input = [](msgpack::type::object_type, size_t, void*) { return true; };
  try {
    size_t used = 0;
    const msgpack::object_handle handle =
        msgpack::unpack(bytes.data(), bytes.size(), used, refer_to_input, nullptr, limit);
    if (used == bytes.size()) return Decode(handle.get(), type);
    return Fail(ErrorCode::kInvalid, "malformed MessagePack: bytes follow the value");
  } catch (const msgpack::depth_size_overflow&) {
    return Fail(ErrorCode::kInvalid, "the value is nested more than {} deep", kMaxValueDepth);
  } catch (const msgpack::unpack_error& error) {
    return Fail(ErrorCode::kInvalid, "malformed MessagePack: {}", error.what());
  }
}

Result<std::string> EncodeMsgpack(const Value& value, const Type& type) {
  Encoder encoder;
  TRY(encoder.Encode(value, type));
  return std::move(encoder).Take();
}

}  // namespace flux::tf
