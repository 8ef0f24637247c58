#include "internal/git/address.h"

#include "internal/base/strings.h"

namespace flux::git {
namespace {

constexpr size_t kMaxRefBytes = 1024;

// As in Git, an address is scp-style if a colon comes before any slash. Returns that colon's place.
size_t ScpColon(std::string_view text) {
  const size_t bracket = text.find(']');
  const size_t colon = text.find(':', bracket < text.find('/') ? bracket : 0);
  return text.contains("://") || colon >= text.find('/') ? std::string_view::npos : colon;
}

std::string FromScpStyle(std::string_view text) {
  const size_t colon = ScpColon(text);
  if (colon == std::string_view::npos) return std::string(text);
  std::string_view path = text.substr(colon + 1);
  ConsumePrefix(path, "/");
  return fmt::format("ssh://{}/{}", text.substr(0, colon), PercentEncode(path, "/+@:"));
}

// Empty if `name` is a good one.
std::string_view FaultIn(std::string_view name) {
  if (name.size() > kMaxRefBytes) return "it is longer than 1024 bytes";
  if (HasControlCharacter(name) || name.find_first_of(" ~^:?*[\\") != std::string_view::npos) {
    return "it has a space, a control character or one of ~^:?*[\\";
  }
  if (name.contains("..") || name.contains("@{")) return "it has .. or @{";
  if (name.ends_with('.')) return "it ends with a dot";
  for (const std::string_view part : Split(name, '/')) {
    if (part.empty()) return "it is empty, or has a slash at an end or two in a row";
    if (part.starts_with('.') || part.ends_with(".lock")) {
      return "a part of it starts with a dot or ends with .lock";
    }
  }
  return "";
}

}  // namespace

Result<Url> ParseAddress(std::string_view text) {
  text = Trim(WithoutBom(text));
  if (HasControlCharacter(text)) {
    return Fail(ErrorCode::kInvalid, "the address has a line break or another control character");
  }
  Url url = TRY(ParseUrl(FromScpStyle(text)));
  if (url.scheme != "https" && url.scheme != "http" && url.scheme != "ssh") {
    return Fail(ErrorCode::kInvalid, "the scheme {} is not supported. Use https, http or ssh",
                Quote(url.scheme));
  }
  if (!url.query.empty())
    return Fail(ErrorCode::kInvalid,
                "a Git address cannot have a query string (the part from ? on)");
  if (url.scheme == "ssh" && url.path.size() < 2) {
    return Fail(ErrorCode::kInvalid, "the address has no path to a repository");
  }
  return url;
}

bool HasRelativePath(std::string_view address) {
  const size_t colon = ScpColon(address);
  return colon != std::string_view::npos && !address.substr(colon + 1).starts_with('/');
}

Status CheckRefPrefix(std::string_view prefix) {
  if (FaultIn(fmt::format("refs/{}x", prefix)).empty()) return {};
  return Fail(ErrorCode::kInvalid, "no ref can start with {}", Quote(prefix));
}

Status CheckBranchName(std::string_view branch) {
  const std::string_view fault = branch.starts_with('-') || branch == "HEAD" || branch == "@"
                                     ? "it starts with a dash, or is HEAD or @"
                                     : FaultIn(branch);
  if (fault.empty()) return {};
  return Fail(ErrorCode::kInvalid, "{} is not a valid branch name: {}", Quote(branch), fault);
}

bool IsObjectId(std::string_view text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace flux::git
