#include "internal/oci/challenge.h"

#include <re2/re2.h>

#include "internal/base/strings.h"

namespace flux::oci {
namespace {

std::string Unquote(std::string value) {
  static const RE2 kEscape(R"(\\(.))", RE2::Latin1);
  if (!value.starts_with('"')) return value;
  value = value.substr(1, value.size() - 2);
  RE2::GlobalReplace(&value, kEscape, R"(\1)");
  return value;
}

}  // namespace

std::optional<Challenge> ParseChallenge(std::string_view header) {
  // Commas separate both challenges and their parameters. A word with no "=" starts a challenge.
  static const RE2 kItem(R"([\s,]*([^\s,="]+)(?:\s*(=)\s*("(?:[^"\\]|\\.)*"|[^\s,"]*))?)",
                         RE2::Latin1);
  re2::StringPiece rest(header.data(), header.size());
  std::optional<Challenge> challenge;
  std::string word;
  std::string equals;
  std::string value;
  while (RE2::Consume(&rest, kItem, &word, &equals, &value)) {
    word = ToLower(word);
    if (equals.empty()) {
      if (challenge) break;
      if (word == "basic") challenge = Challenge{Challenge::Scheme::kBasic};
      if (word == "bearer") challenge = Challenge{Challenge::Scheme::kBearer};
    } else if (challenge) {
      if (word == "realm") challenge->realm = Unquote(value);
      if (word == "service") challenge->service = Unquote(value);
      if (word == "scope") challenge->scope = Unquote(value);
    }
  }
  return challenge;
}

}  // namespace flux::oci
