#include "internal/document/json.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <utility>
#include <vector>

#include "internal/base/strings.h"
#include "internal/document/limits.h"
#include "internal/document/map_index.h"
#include "internal/document/utf8.h"

namespace flux::document {
namespace {

using rapidjson::SizeType;

// RapidJSON checks the input's bytes, but turns a lone "\udc00" into bytes that are not UTF-8.
std::string Text(std::string_view decoded) {
  return decoded.contains('\xED') ? ToValidUtf8(decoded) : std::string(decoded);
}

// Keeps finished values, and keys, on a stack until their list or map ends.
class TreeBuilder {
 public:
  // RapidJSON's handlers must have these, but numbers arrive through RawNumber.
  static bool Int(int /*value*/) { return false; }
  static bool Uint(unsigned /*value*/) { return false; }
  static bool Int64(int64_t /*value*/) { return false; }
  static bool Uint64(uint64_t /*value*/) { return false; }
  static bool Double(double /*value*/) { return false; }

  bool Null() { return Push(Node()); }
  bool Bool(bool value) { return Push(value); }
  bool RawNumber(const char* text, SizeType length, bool /*copy*/) {
    std::string number(text, length);
    const bool integer = number.find_first_of(".eE") == std::string::npos;
    return Push(Node::Scalar(integer ? Node::Type::kInt : Node::Type::kFloat, std::move(number)));
  }
  bool String(const char* text, SizeType length, bool /*copy*/) {
    return Push(Text({text, length}));
  }
  bool Key(const char* text, SizeType length, bool /*copy*/) {
    keys_.push_back(Text({text, length}));
    return true;
  }
  bool StartObject() { return ++depth_ <= kMaxDepth; }
  bool StartArray() { return ++depth_ <= kMaxDepth; }

  bool EndObject(SizeType count) {
    Node map = Node::Map();
    map.members().reserve(count);
    {
      MapIndex index(map);
      for (size_t back = count; back > 0; --back) {
        index.Ensure(keys_[keys_.size() - back]) = std::move(values_[values_.size() - back]);
      }
    }
    keys_.resize(keys_.size() - count);
    return Close(count, std::move(map));
  }

  bool EndArray(SizeType count) {
    return Close(count, Node::List({std::make_move_iterator(values_.end() - count),
                                    std::make_move_iterator(values_.end())}));
  }

  Node TakeRoot() { return std::move(values_.back()); }

 private:
  bool Push(Node value) {
    values_.push_back(std::move(value));
    return true;
  }

  bool Close(size_t children, Node parent) {
    --depth_;
    values_.resize(values_.size() - children);
    return Push(std::move(parent));
  }

  std::vector<Node> values_;
  std::vector<std::string> keys_;
  size_t depth_ = 0;
};

using Writer = rapidjson::Writer<rapidjson::StringBuffer>;

void WriteString(Writer& writer, const std::string& text) {
  if (!IsUtf8(text)) return WriteString(writer, ToValidUtf8(text));
  writer.String(text.data(), static_cast<SizeType>(text.size()));
}

void Write(Writer& writer, const Node& node) {
  switch (node.type()) {
    case Node::Type::kNull:
      writer.Null();
      break;
    case Node::Type::kBool:
    case Node::Type::kInt:
    case Node::Type::kFloat:
      writer.RawValue(node.text().data(), node.text().size(), rapidjson::kNumberType);
      break;
    case Node::Type::kString:
      WriteString(writer, node.text());
      break;
    case Node::Type::kList:
      writer.StartArray();
      for (const Node& item : node.items()) Write(writer, item);
      writer.EndArray();
      break;
    case Node::Type::kMap:
      writer.StartObject();
      for (const auto& [key, value] : node.members()) {
        WriteString(writer, key);
        Write(writer, value);
      }
      writer.EndObject();
      break;
  }
}

}  // namespace

Result<Node> ParseJson(std::string_view text) {
  text = WithoutBom(text);
  rapidjson::MemoryStream stream(text.data(), text.size());
  TreeBuilder builder;
  constexpr unsigned kFlags =
      rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseValidateEncodingFlag;
  rapidjson::ParseResult parsed = rapidjson::Reader().Parse<kFlags>(stream, builder);
  // RapidJSON takes a NUL for the end of its input.
  if (!parsed.IsError() && stream.Tell() < text.size()) {
    parsed.Set(rapidjson::kParseErrorDocumentRootNotSingular, stream.Tell());
  }
  if (parsed.Code() == rapidjson::kParseErrorTermination) {
    return Fail(ErrorCode::kInvalid, "JSON is nested more than {} deep at offset {}", kMaxDepth,
                parsed.Offset());
  }
  if (parsed.IsError()) {
    std::string_view reason = rapidjson::GetParseError_En(parsed.Code());
    ConsumeSuffix(reason, ".");
    return Fail(ErrorCode::kInvalid, "invalid JSON at offset {}: {}", parsed.Offset(),
                ToLower(reason));
  }
  return builder.TakeRoot();
}

std::string ToJson(const Node& node) {
  rapidjson::StringBuffer buffer;
  Writer writer(buffer);
  Write(writer, node);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace flux::document
