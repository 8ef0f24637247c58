#include "internal/base/url.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "internal/base/strings.h"

namespace flux {
namespace {

bool IsAlnumOr(char c, std::string_view others) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || others.contains(c);
}

bool AllAlnumOr(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) { return IsAlnumOr(c, others); });
}

Status ParseHostAndPort(std::string_view text, Url& url) {
  const size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && !text.ends_with(']')) {
    const std::optional<int64_t> port = ParseInt(text.substr(colon + 1));
    if (!port || *port < 1 || *port > 65535) {
      return Fail(ErrorCode::kInvalid, "the URL's port is not a number from 1 to 65535");
    }
    url.port = static_cast<int>(*port);
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (bracketed) text = text.substr(1, text.size() - 2);
  if (!AllAlnumOr(text, bracketed ? ":." : "-._") || bracketed != text.contains(':')) {
    return Fail(ErrorCode::kInvalid, "the URL has no valid host");
  }
  url.host = text;
  return {};
}

}  // namespace

std::string Url::Authority() const {
  const std::string name = host.contains(':') ? fmt::format("[{}]", host) : host;
  return port ? fmt::format("{}:{}", name, *port) : name;
}

std::string Url::ToString() const {
  return fmt::format("{}://{}{}{}{}{}{}", scheme, PercentEncode(user, "$&+,;="),
                     user.empty() ? "" : "@", Authority(), path, query.empty() ? "" : "?", query);
}

int Url::EffectivePort() const {
  if (port) return *port;
  if (scheme == "https") return 443;
  if (scheme == "http") return 80;
  return scheme == "ssh" ? 22 : 0;
}

Result<Url> ParseUrl(std::string_view text) {
  if (HasControlCharacter(text)) {
    return Fail(ErrorCode::kInvalid, "the URL contains a line break or another control character");
  }
  const auto scheme = Cut(text, "://");
  if (!scheme || !AllAlnumOr(scheme->first, "+-.")) {
    return Fail(ErrorCode::kInvalid, "the URL does not start with a scheme such as https://");
  }
  Url url{.scheme = ToLower(scheme->first)};
  std::string_view rest = scheme->second.substr(0, scheme->second.find('#'));
  if (const auto query = Cut(rest, "?")) {
    rest = query->first;
    url.query = ReplaceAll(query->second, " ", "%20");
  }
  std::string_view authority = rest.substr(0, rest.find('/'));
  url.path = ReplaceAll(rest.substr(authority.size()), " ", "%20");
  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) {
    const std::string_view login = authority.substr(0, at);
    const auto [user, password] = Cut(login, ":").value_or(std::pair(login, std::string_view()));
    url.user = TRY(PercentDecode(user));
    url.password = Secret(TRY(PercentDecode(password)));
    authority.remove_prefix(at + 1);
  }
  TRY(ParseHostAndPort(authority, url));
  return url;
}

std::string PercentEncode(std::string_view text, std::string_view keep) {
  std::string encoded;
  for (const char c : text) {
    if (IsAlnumOr(c, "-._~") || keep.contains(c)) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

Result<std::string> PercentDecode(std::string_view text) {
  std::string decoded;
  while (const auto cut = Cut(text, "%")) {
    const std::string_view hex = cut->second.substr(0, 2);
    unsigned char byte = 0;
    if (hex.size() != 2 || std::from_chars(hex.begin(), hex.end(), byte, 16).ptr != hex.end()) {
      return Fail(
          ErrorCode::kInvalid,
          "the URL has a % that is not followed by two hex digits. Write a literal % as %25");
    }
    decoded.append(cut->first).push_back(static_cast<char>(byte));
    text = cut->second.substr(2);
  }
  return decoded.append(text);
}

}  // namespace flux
