#include "internal/document/scalar.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>

#include "internal/base/strings.h"

namespace flux::document {
namespace {

using Type = Node::Type;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// YAML's keywords come in three spellings: "null", "Null" and "NULL".
bool IsKeyword(std::string_view text, std::string_view word) {
  if (!EqualsIgnoringCase(text, word)) return false;
  return text.substr(1) == word.substr(1) ||
         std::ranges::none_of(text, [](char c) { return c >= 'a'; });
}

std::optional<bool> ReadBool(std::string_view text, ScalarRules rules) {
  if (IsKeyword(text, "true")) return true;
  if (IsKeyword(text, "false")) return false;
  if (rules == ScalarRules::kYaml12) return std::nullopt;
  if (IsKeyword(text, "y") || IsKeyword(text, "yes") || IsKeyword(text, "on")) return true;
  if (IsKeyword(text, "n") || IsKeyword(text, "no") || IsKeyword(text, "off")) return false;
  return std::nullopt;
}

// Removes a sign, and says whether it was a minus.
bool ConsumeSign(std::string_view& text) {
  return !ConsumePrefix(text, "+") && ConsumePrefix(text, "-");
}

bool StartsLikeNumber(std::string_view text) {
  return !text.empty() && (IsDigit(text[0]) || text[0] == '-' || text[0] == '+' || text[0] == '.');
}

bool IsNotFinite(std::string_view text) {
  if (text == ".nan" || text == ".NaN" || text == ".NAN") return true;
  ConsumeSign(text);
  return ConsumePrefix(text, ".") && IsKeyword(text, "inf");
}

// In decimal, if it fits in 64 bits.
std::optional<std::string> ReadInt(std::string_view text,
                                   ScalarRules rules = ScalarRules::kYaml12) {
  if (!StartsLikeNumber(text)) return std::nullopt;
  std::string bare = ReplaceAll(text, "_", "");
  // go-yaml also takes a sign after these prefixes.
  const bool prefixed =
      bare.starts_with("0b") || (rules == ScalarRules::kYaml12 && bare.starts_with("0o"));
  if (prefixed && bare.find_first_of("+-") == 2)
    std::rotate(bare.begin(), bare.begin() + 2, bare.begin() + 3);
  bare = ToLower(bare);
  std::string_view digits = bare;
  const bool negative = ConsumeSign(digits);
  int base = digits.starts_with('0') ? 8 : 10;
  if (ConsumePrefix(digits, "0x")) {
    base = 16;
  } else if (ConsumePrefix(digits, "0b")) {
    base = 2;
  } else {
    ConsumePrefix(digits, "0o");
  }
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, base);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  if (negative && magnitude > uint64_t{1} << 63) return std::nullopt;
  return (negative && magnitude != 0 ? "-" : "") + std::to_string(magnitude);
}

std::optional<double> ReadFloat(std::string_view text) {
  if (!StartsLikeNumber(text)) return std::nullopt;
  static const RE2 kFloat(R"([-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?)");
  const std::string bare = ReplaceAll(text, "_", "");
  // After a leading dot, and only there, an underscore must lie between digits.
  static const RE2 kLooseUnderscore(R"(^\..*_(\D|$)|^\.(.*\D)?_)");
  if (!RE2::FullMatch(bare, kFloat) || RE2::PartialMatch(text, kLooseUnderscore))
    return std::nullopt;
  std::string_view number = bare;
  ConsumePrefix(number, "+");
  double value = 0;
  if (std::from_chars(number.begin(), number.end(), value).ec == std::errc()) return value;
  // Out of range: too small reads as zero, and too large as text.
  return ToLower(number).contains("e-") ? std::optional(0.0) : std::nullopt;
}

// The shortest digits that read back as `value`, with an exponent outside [low, high).
std::string FormatFloat(double value, double low, double high) {
  const double size = std::abs(value);
  const bool fixed = size == 0 || (size >= low && size < high);
  std::array<char, 64> buffer{};
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value, format).ptr);
  if (!fixed || size < 1e16) return text;
  // Here the fixed form has exact digits, where Go pads the shortest ones with zeros.
  std::string digits = ReplaceAll(Cut(FormatFloat(value, 0, 0), "e")->first, ".", "");
  digits.resize(text.size(), '0');
  return digits;
}

// In RFC 3339's form, if `text` is a date or a date and time.
std::optional<std::string> ReadTimestamp(std::string_view text) {
  if (text.size() < 8 || text[4] != '-' || !IsDigit(text[0])) return std::nullopt;
  static const RE2 kTimestamp(
      R"((\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?)"
      R"((Z|[-+](?:[01]\d|2[0-4]):(?:[0-5]\d|60))?)?)");
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  std::string separator, hour, minute, second, fraction, zone;
  if (!RE2::FullMatch(text, kTimestamp, &year, &month, &day, &separator, &hour, &minute, &second,
                      &fraction, &zone)) {
    return std::nullopt;
  }
  const auto number = [](const std::string& digits) { return ParseInt(digits).value_or(0); };
  const bool wants_zone = separator == "T" || separator == "t";
  if (wants_zone == zone.empty() || number(hour) > 23 || number(minute) > 59 ||
      number(second) > 59 ||
      !(std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day)).ok()) {
    return std::nullopt;
  }
  fraction = fraction.substr(0, 9);
  fraction.erase(fraction.find_last_not_of('0') + 1);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}{}{}", year, month, day, number(hour),
                     number(minute), number(second), fraction.empty() ? "" : ".", fraction,
                     zone.empty() || zone.ends_with("00:00") ? "Z" : zone);
}

bool IsBase60(std::string_view text) {
  static const RE2 kBase60(R"([-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?)");
  return StartsLikeNumber(text) && text.contains(':') && RE2::FullMatch(text, kBase60);
}

// On failure, `path` leads from `node` to the value at fault.
Status NormalizeBelow(Node& node, std::string& path) {
  if (node.mark() == Node::Mark::kNonStringKey) {
    return Fail(ErrorCode::kInvalid, "a key that looks like a number or boolean needs quotes");
  }
  if (node.mark() == Node::Mark::kRepeatedKey)
    return Fail(ErrorCode::kInvalid, "a key is repeated");
  for (size_t i = 0; i < node.items().size(); ++i) {
    if (Status done = NormalizeBelow(node.items()[i], path); !done) {
      path.insert(0, fmt::format("[{}]", i));
      return done;
    }
  }
  for (auto& [key, value] : node.members()) {
    if (Status done = NormalizeBelow(value, path); !done) {
      path.insert(0, "." + key);
      return done;
    }
  }
  const int line = node.line();
  const bool plain = node.mark() == Node::Mark::kPlain || node.mark() == Node::Mark::kInferred;
  if (node.is_string() && plain) {
    if (auto timestamp = ReadTimestamp(node.text())) node = *std::move(timestamp);
  } else if (!node.is_string() && !node.is_list() && !node.is_map()) {
    node = TRY(CanonicalScalar(node.type(), node.text(), ScalarRules::kYaml12));
  }
  node.set_line(line);
  node.set_mark(Node::Mark::kNone);
  node.set_group(0);
  return {};
}

}  // namespace

Type PlainType(std::string_view text, ScalarRules rules) {
  if (text.empty() || text == "~" || IsKeyword(text, "null")) return Type::kNull;
  if (ReadBool(text, rules)) return Type::kBool;
  if (!StartsLikeNumber(text)) return Type::kString;
  if (ReadInt(text, rules)) return Type::kInt;
  return IsNotFinite(text) || ReadFloat(text) ? Type::kFloat : Type::kString;
}

bool NeedsQuotes(std::string_view text) {
  return PlainType(text, ScalarRules::kYaml11) != Type::kString || IsBase60(text) ||
         ReadTimestamp(text);
}

Result<Node> CanonicalScalar(Type type, std::string_view text, ScalarRules rules) {
  if (type == Type::kString) return Node(text);
  const Type actual = PlainType(text, rules);
  if (actual != type && (actual != Type::kInt || type != Type::kFloat)) {
    return Fail(ErrorCode::kInvalid,
                "the value does not fit the type that the field or its YAML tag requires");
  }
  if (actual == Type::kNull) return Node();
  if (actual == Type::kBool) return Node(*ReadBool(text, rules));
  if (actual == Type::kInt) return Node::Scalar(Type::kInt, *ReadInt(text));
  const std::optional<double> value = ReadFloat(text);
  if (!value) return Fail(ErrorCode::kInvalid, "{} is not a number that JSON can hold", text);
  std::string json = ReplaceAll(FormatFloat(*value, 1e-6, 1e21), "e-0", "e-");
  if (auto integer = ReadInt(json)) return Node::Scalar(Type::kInt, *std::move(integer));
  return Node::Scalar(Type::kFloat, std::move(json));
}

std::string GoFloat(double value) { return FormatFloat(value, 1e-4, 1e6); }

std::string YamlNumber(std::string_view json) {
  if (auto integer = ReadInt(json)) return *std::move(integer);
  const std::optional<double> value = ReadFloat(json);
  if (!value) return std::string(json);
  return ReadInt(FormatFloat(*value, 1e-6, 1e21)).value_or(GoFloat(*value));
}

Status Normalize(Node& node) {
  std::string path;
  Status done = NormalizeBelow(node, path);
  if (path.empty()) return done;
  return While(path.substr(path.starts_with('.') ? 1 : 0), std::move(done));
}

}  // namespace flux::document
