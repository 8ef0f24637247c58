#include <yaml.h>

#include <algorithm>
#include <utility>

#include "internal/document/utf8.h"
#include "internal/document/yaml.h"

namespace flux::document {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Beyond ASCII this goes by Unicode's blocks: all but those of punctuation and symbols are letters.
bool IsLetter(char32_t c) {
  if (c < 0x80) return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  if (c < 0xC0) return c == 0xAA || c == 0xB5 || c == 0xBA;
  return c != 0xD7 && c != 0xF7 && (c < 0x300 || c > 0x36F) && (c < 0x2000 || c > 0x2BFF) &&
         (c < 0x3000 || c > 0x303F) && (c < 0xFE00 || c > 0xFF20) && (c < 0x1F000 || c > 0x1FFFF);
}

// The number that `text` starts with, after the digits `seed`, and how many digits it has.
std::pair<int64_t, size_t> LeadingNumber(std::string_view text, uint64_t seed) {
  size_t length = 0;
  for (; length < text.size() && IsDigit(text[length]); ++length) {
    seed = seed * 10 + static_cast<uint64_t>(text[length] - '0');
  }
  return {static_cast<int64_t>(seed), length};
}

// go-yaml's order of keys. At the first difference, punctuation comes before digits, digits compare
// as numbers, and letters come last: a_b, a2, a10, aB.
bool NaturalLess(std::string_view a, std::string_view b) {
  size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
  if (at == a.size() || at == b.size()) return a.size() < b.size();
  while (at > 0 && (a[at] & 0xC0) == 0x80) --at;
  std::string_view rest_a = a.substr(at);
  std::string_view rest_b = b.substr(at);
  const char32_t first_a = ConsumeCodePoint(rest_a);
  const char32_t first_b = ConsumeCodePoint(rest_b);
  if (IsLetter(first_a) != IsLetter(first_b)) return IsLetter(first_b);
  if (IsLetter(first_a)) return first_a < first_b;

  // A zero in the middle of a number is not a leading zero.
  uint64_t seed = 0;
  if (first_a == '0' || first_b == '0') {
    for (size_t i = at; i > 0 && IsDigit(a[i - 1]); --i) seed |= a[i - 1] != '0' ? 1 : 0;
  }
  return std::pair(LeadingNumber(a.substr(at), seed), first_a) <
         std::pair(LeadingNumber(b.substr(at), seed), first_b);
}

// Appends one document to a string. libyaml fails only when memory runs out.
class Writer {
 public:
  explicit Writer(std::string& output) {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_output(&emitter_, &Append, &output);
    yaml_emitter_set_indent(&emitter_, 2);
    yaml_emitter_set_width(&emitter_, 80);
    yaml_emitter_set_unicode(&emitter_, 1);
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { yaml_emitter_delete(&emitter_); }

  void WriteDocument(const Node& document) {
    Emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    Emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    Write(document);
    Emit(yaml_document_end_event_initialize, 1);
    // Ending the stream would add "..." after a scalar that keeps its final newlines.
    yaml_emitter_flush(&emitter_);
  }

 private:
  static int Append(void* output, unsigned char* bytes, size_t size) noexcept {
    static_cast<std::string*>(output)->append(reinterpret_cast<char*>(bytes), size);
    return 1;
  }

  void Emit(auto initialize, auto... arguments) {
    yaml_event_t event;
    if (initialize(&event, arguments...) != 0) yaml_emitter_emit(&emitter_, &event);
  }

  void WriteScalar(std::string_view text, yaml_scalar_style_t style = YAML_PLAIN_SCALAR_STYLE) {
    Emit(yaml_scalar_event_initialize, nullptr, nullptr,
         reinterpret_cast<const yaml_char_t*>(text.data()), static_cast<int>(text.size()), 1, 1,
         style);
  }

  void WriteString(const std::string& text) {
    if (!IsUtf8(text)) return WriteString(ToValidUtf8(text));
    if (text.contains('\n')) return WriteScalar(text, YAML_LITERAL_SCALAR_STYLE);
    WriteScalar(text,
                NeedsQuotes(text) ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE);
  }

  void WriteMap(const Node& map) {
    std::vector<const Node::Member*> members;
    members.reserve(map.members().size());
    for (const Node::Member& member : map.members()) members.push_back(&member);
    // The order is not transitive for every set of keys, which a merge sort survives.
    std::ranges::stable_sort(members, NaturalLess, &Node::Member::key);
    Emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
    for (const Node::Member* member : members) {
      WriteString(member->key);
      Write(member->value);
    }
    Emit(yaml_mapping_end_event_initialize);
  }

  void Write(const Node& node) {
    switch (node.type()) {
      case Node::Type::kNull:
        return WriteScalar("null");
      case Node::Type::kBool:
        return WriteScalar(node.text());
      case Node::Type::kInt:
      case Node::Type::kFloat:
        return WriteScalar(YamlNumber(node.text()));
      case Node::Type::kString:
        return WriteString(node.text());
      case Node::Type::kList:
        Emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE);
        for (const Node& item : node.items()) Write(item);
        return Emit(yaml_sequence_end_event_initialize);
      case Node::Type::kMap:
        return WriteMap(node);
    }
  }

  yaml_emitter_t emitter_{};
};

}  // namespace

std::string ToYaml(const Node& document) { return ToYamlStream({&document, 1}); }

std::string ToYamlStream(std::span<const Node> documents) {
  std::string output;
  for (const Node& document : documents) {
    if (!output.empty()) output += "---\n";
    Writer(output).WriteDocument(document);
  }
  return output;
}

}  // namespace flux::document
