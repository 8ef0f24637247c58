#include <re2/re2.h>

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/kustomize/remote.h"

namespace flux::kustomize {
namespace {

bool ConsumePrefixIgnoringCase(std::string_view& text, std::string_view prefix) {
  if (!EqualsIgnoringCase(text.substr(0, prefix.size()), prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// The first value of `name` in a query.
std::string Parameter(std::string_view query, std::string_view name) {
  for (const std::string_view pair : Split(query, '&')) {
    const auto parts = Cut(pair, "=");
    if (parts && parts->first == name) {
      return PercentDecode(ReplaceAll(parts->second, "+", " ")).value_or("");
    }
  }
  return "";
}

// Removes all that comes before the repository's path, and returns it as Git should be given it.
std::optional<std::string> ConsumeServer(std::string_view& rest) {
  ConsumePrefixIgnoringCase(rest, "git::");
  if (ConsumePrefixIgnoringCase(rest, "file://")) return "file://";
  std::string scheme;
  for (const std::string_view known : {"ssh://", "https://", "http://"}) {
    if (scheme.empty() && ConsumePrefixIgnoringCase(rest, known)) scheme = known;
  }
  static const RE2 kUser("^([a-zA-Z][a-zA-Z0-9-]*@)");
  std::string user;
  RE2::PartialMatch(rest, kUser, &user);
  rest.remove_prefix(user.size());

  const std::string start = ToLower(rest.substr(0, 11));
  const bool github = start == "github.com/" || start == "github.com:";
  if (scheme.empty() && user.empty() && !github) return std::nullopt;
  const size_t end = rest.find_first_of(scheme.empty() ? "/:" : "/");
  if (end == std::string_view::npos) return std::nullopt;
  const std::string host(rest.substr(0, end + 1));
  rest.remove_prefix(host.size());
  if (!github) return scheme + user + host;
  return scheme == "ssh://" || !user.empty() ? user + "github.com:" : "https://github.com/";
}

// Where the repository's path ends and the directory's begins.
std::optional<size_t> RepositoryEnd(std::string_view path, bool local) {
  constexpr size_t kNone = std::string_view::npos;
  const auto segment_end = [&](size_t from) { return std::min(path.find('/', from), path.size()); };
  if (const size_t at = path.find("_git/"); at != kNone) return segment_end(at + 5);
  if (const size_t at = path.find("//"); at != kNone) return at;
  if (const size_t at = path.find(".git"); at != kNone) return at + 4;
  if (local) return path.size();
  if (const size_t at = path.find('/'); at != kNone) return segment_end(at + 1);
  return std::nullopt;
}

}  // namespace

std::optional<GitBase> ParseGitBase(std::string_view reference) {
  auto [path, query] = Cut(reference, "?").value_or(std::pair(reference, ""));
  const std::optional<std::string> server = ConsumeServer(path);
  if (!server) return std::nullopt;
  const size_t end = RepositoryEnd(path, *server == "file://").value_or(0);
  Result<std::string> directory = CleanPath(path.substr(end));
  if (end == 0 || !directory) return std::nullopt;
  std::string ref = Parameter(query, "ref");
  if (ref.empty()) ref = Parameter(query, "version");
  return GitBase{*server + std::string(path.substr(0, end)), std::move(ref), *std::move(directory)};
}

}  // namespace flux::kustomize
