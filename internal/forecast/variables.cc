#include "internal/forecast/variables.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "internal/base/encoding.h"
#include "internal/base/glob.h"
#include "internal/base/strings.h"
#include "internal/document/limits.h"
#include "internal/document/yaml.h"

namespace flux::forecast {
namespace {

using document::Node;

constexpr std::string_view kPlaceholderPrefix = "unknown-value-";
constexpr size_t kMaxNesting = 32;

// The first match wins, so each operator comes before its own prefixes.
constexpr std::array<std::string_view, 19> kOperators{":=", ":-", ":?", ":+", "=", ":",  ",,",
                                                      ",",  "^^", "^",  "##", "#", "%%", "%",
                                                      "//", "/#", "/%", "/",  ""};

std::unexpected<Error> Malformed() {
  return Fail(ErrorCode::kInvalid, "an expression that starts with \"${{\" is malformed");
}

std::string ChangeCase(std::string value, std::string_view operation) {
  const size_t count = operation.size() == 2 ? value.size() : std::min<size_t>(1, value.size());
  for (size_t i = 0; i < count; ++i) {
    const auto letter = static_cast<unsigned char>(value[i]);
    value[i] = static_cast<char>(operation[0] == '^' ? std::toupper(letter) : std::tolower(letter));
  }
  return value;
}

std::string RemoveAffix(const std::string& value, std::string_view operation,
                        const std::string& pattern) {
  const bool from_start = operation[0] == '#';
  for (size_t tried = 0; tried < value.size(); ++tried) {
    const size_t length = operation.size() == 2 ? value.size() - tried : tried + 1;
    const size_t rest = value.size() - length;
    const std::string affix = value.substr(from_start ? 0 : rest, length);
    if (MatchesGlob(pattern, affix)) {
      return value.substr(from_start ? length : 0, rest);
    }
  }
  return value;
}

std::string Replace(std::string value, std::string_view operation, const std::string& from,
                    const std::string& to) {
  if (operation == "//") return from.empty() ? value : ReplaceAll(value, from, to);
  const size_t at = operation == "/%" ? value.rfind(from) : value.find(from);
  const bool is_misplaced =
      (operation == "/#" && at != 0) || (operation == "/%" && at + from.size() != value.size());
  return at == std::string::npos || is_misplaced ? value : value.replace(at, from.size(), to);
}

std::string Slice(const std::string& value, std::string_view range) {
  const auto [start_text, length_text] = Cut(range, ":").value_or(std::pair(range, "2147483647"));
  const std::optional<int64_t> start = ParseInt(start_text);
  const std::optional<int64_t> length = ParseInt(length_text);
  if (!start || !length || *length < 0) return value;
  const int64_t size = std::ssize(value);
  return value.substr(std::clamp<int64_t>(*start < 0 ? size + *start : *start, 0, size), *length);
}

class Expander {
 public:
  Expander(std::string_view text, const Variables& variables)
      : rest_(text), variables_(variables) {}

  // Expands up to the end of the text or, inside an expression, up to and including the first
  // `end`.
  Result<std::string> ExpandUntil(char end = 0, bool has_escapes = true, size_t depth = 0) {
    std::string text;
    while (!rest_.empty()) {
      const bool is_escape =
          has_escapes && (rest_.starts_with("$$") ||
                          (depth > 0 && (rest_.starts_with("\\/") || rest_.starts_with("\\\\"))));
      if (is_escape) {
        text += rest_[1];
        rest_.remove_prefix(2);
      } else if (ConsumePrefix(rest_, "${")) {
        text += TRY(ExpandExpression(depth + 1));
      } else {
        const char next = rest_.front();
        rest_.remove_prefix(1);
        if (depth > 0 && next == end) return text;
        text += next;
      }
      if (text.size() > document::kMaxYamlBytes) {
        return Fail(ErrorCode::kInvalid,
                    "the text is too large once its variables are substituted");
      }
    }
    if (depth > 0) return Malformed();
    return text;
  }

 private:
  // Expands one expression, whose "${" has been consumed.
  Result<std::string> ExpandExpression(size_t depth) {
    const bool wants_length = ConsumePrefix(rest_, "#");
    const auto name_end = std::ranges::find_if_not(
        rest_, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
    const std::string_view name(rest_.begin(), name_end);
    rest_.remove_prefix(name.size());
    const std::string_view operation = *std::ranges::find_if(
        kOperators, [&](std::string_view known) { return ConsumePrefix(rest_, known); });
    if (name.empty() || depth > kMaxNesting) return Malformed();
    const bool replaces = operation.starts_with('/');
    const std::string pattern = replaces ? TRY(ExpandUntil('/', true, depth)) : "";
    const std::string argument = TRY(ExpandUntil('}', replaces, depth));

    std::string value = Lookup(name);
    if (operation.empty() && !argument.empty()) return Malformed();
    if (operation.empty() && !wants_length) return value;
    if (HasPlaceholder(value))
      return Placeholder(
          Join(std::array<std::string_view, 4>{value, operation, pattern, argument}, " "));
    if (wants_length) return std::to_string(value.size());
    if (replaces) return Replace(std::move(value), operation, pattern, argument);
    if (operation == ":") return Slice(value, argument);
    if (operation[0] == '^' || operation[0] == ',') return ChangeCase(std::move(value), operation);
    if (operation[0] == '#' || operation[0] == '%') return RemoveAffix(value, operation, argument);
    // Unlike a shell, Flux reads all of the other operators as a default.
    return value.empty() ? argument : value;
  }

  std::string Lookup(std::string_view name) const {
    const auto found = variables_.values.find(name);
    if (found != variables_.values.end()) return found->second;
    return variables_.unread.empty() ? ""
                                     : Placeholder(fmt::format("{} {}", variables_.unread, name));
  }

  std::string_view rest_;
  const Variables& variables_;
};

std::string AsValue(std::string_view text) {
  return text.contains("ENC[AES256_GCM,") ? Placeholder(text) : ReplaceAll(text, "\n", "");
}

}  // namespace

std::string Placeholder(std::string_view cause) {
  return fmt::format("{}{}", kPlaceholderPrefix, HexEncode(Sha256(cause)).substr(0, 12));
}

bool HasPlaceholder(std::string_view text) { return text.contains(kPlaceholderPrefix); }

void Variables::AddFrom(const Node& config_map_or_secret) {
  if (config_map_or_secret["kind"].AsString() != "Secret") return Add(config_map_or_secret["data"]);
  for (const auto& [name, value] : config_map_or_secret["data"].members()) {
    // SOPS encrypts the base64 text, and a variable may stand for it.
    values[name] = AsValue(Base64Decode(value.text()).value_or(value.text()));
  }
  Add(config_map_or_secret["stringData"]);
}

void Variables::Add(const Node& map) {
  for (const auto& [name, value] : map.members()) values[name] = AsValue(value.text());
}

Result<std::string> Substitute(std::string_view text, const Variables& variables) {
  return Expander(text, variables).ExpandUntil();
}

Result<Node> SubstituteIn(const Node& object, const Variables& variables) {
  const std::string text = TRY(Substitute(document::ToYaml(object), variables));
  Result<std::vector<Node>> parsed =
      document::ParseYaml(text, "",
                          {.rules = document::ScalarRules::kYaml11,
                           .duplicate_keys = document::YamlOptions::Duplicates::kLastWins});
  // The parser's message could quote the value of a Secret.
  if (!parsed || parsed->empty()) {
    return Fail(ErrorCode::kInvalid, "it is not valid YAML once its variables are substituted");
  }
  return std::move(parsed->front());
}

}  // namespace flux::forecast
