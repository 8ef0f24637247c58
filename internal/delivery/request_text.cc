#include "internal/delivery/request_text.h"

#include <algorithm>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/delivery/request_branch.h"

namespace flux::delivery {
namespace {

// GitHub allows a body of 65,536 characters, and every host a title of 255.
constexpr size_t kMaxCodeBytes = 50'000;
constexpr size_t kMaxDirectoryBytes = 150;

// The provider's part of a body is between two comments. The second says which change it is about.
constexpr std::string_view kStart = "<!-- flux-start -->";
constexpr std::string_view kMarkerStart = "<!-- flux-change ";
constexpr std::string_view kMarkerEnd = " -->";

std::string Marker(std::string_view digest) {
  return fmt::format("{}{}{}", kMarkerStart, digest, kMarkerEnd);
}

// The fence is longer than any run of backticks in the text, so the text cannot end it.
std::string CodeBlock(const std::vector<std::string>& lines) {
  std::string text;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (text.size() + lines[i].size() > kMaxCodeBytes) {
      text += fmt::format("({} more lines are in the commit message.)\n", lines.size() - i);
      break;
    }
    text += lines[i] + "\n";
  }
  std::string fence = "```";
  while (text.contains(fence)) fence += fence;
  return fmt::format("{0}text\n{1}{0}", fence, text);
}

// The deepest directory that holds all the files. Hosts read mentions in a title even as code, so
// every character but those of a plain path is escaped.
std::string CommonDirectory(const FileChanges& changes) {
  if (changes.empty()) return "";
  std::string_view directory = ParentPath(changes.begin()->first);
  while (!directory.empty() && !changes.rbegin()->first.starts_with(std::string(directory) + "/"))
    directory = ParentPath(directory);
  return PercentEncode(directory, "/").substr(0, kMaxDirectoryBytes);
}

}  // namespace

forge::Draft DraftFor(const Commit& commit, std::string head, std::string base,
                      std::string_view appendix) {
  std::vector<std::string> lines;
  for (const std::string& line : commit.description) lines.push_back("- " + line);
  if (!Trim(appendix).empty()) lines.insert(lines.end(), {"", std::string(Trim(appendix))});
  const std::string directory = CommonDirectory(commit.changes);
  return {.head = std::move(head),
          .base = std::move(base),
          .title = directory.empty() ? commit.subject : commit.subject + " in " + directory,
          .body = fmt::format("{}\n\n{}\n\nThe Terraform provider for Flux opened this request. To "
                              "change it, change the "
                              "Terraform configuration and apply again.\n\n{}",
                              kStart, CodeBlock(lines), Marker(DigestChanges(commit.changes)))};
}

std::string ReplaceOwnPart(std::string_view body, std::string_view part) {
  const size_t start = body.find(kStart);
  const size_t end = body.find(kMarkerEnd, body.rfind(kMarkerStart));
  if (end == std::string_view::npos || start > end)
    return std::string(Trim(fmt::format("{}\n\n{}", body, part)));
  return fmt::format("{}{}{}", body.substr(0, start), part, body.substr(end + kMarkerEnd.size()));
}

std::string WithdrawnBody(std::string_view body) {
  return ReplaceOwnPart(
      body, fmt::format("{}\n\nThe Terraform provider for Flux closed this request, because its "
                        "configuration no longer needs the change.\n\n{}",
                        kStart, Marker("none")));
}

bool IsBodyFor(std::string_view body, const FileChanges& changes) {
  return body.contains(Marker(DigestChanges(changes)));
}

std::string NameOf(const forge::PullRequest& request, std::string_view head) {
  return request.url.empty() ? "branch " + Quote(head) : "pull request " + request.url;
}

}  // namespace flux::delivery
