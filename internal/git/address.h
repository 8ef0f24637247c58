// The names by which Git finds things: repository addresses, refs and object ids.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/base/url.h"

namespace flux::git {

// Reads an https, http or ssh URL, or the scp-style "git@host:org/repo.git", which becomes
// "ssh://git@host/org/repo.git". The error never quotes the input, which may hold a password.
Result<Url> ParseAddress(std::string_view text);
// Whether an address is scp-style with a relative path. A plain SSH server looks for such a path in
// the user's home, which no ssh:// URL can express to Flux. Hosted services take either form.
bool HasRelativePath(std::string_view address);

// By the rules of `git check-ref-format`. A prefix is good if some ref's name could start with it.
Status CheckRefPrefix(std::string_view prefix);
Status CheckBranchName(std::string_view branch);

// Whether `text` is a full object id: 40 lower-case hexadecimal digits.
bool IsObjectId(std::string_view text);

inline std::string BranchRef(std::string_view branch) {
  return std::string("refs/heads/").append(branch);
}
inline std::string TagRef(std::string_view tag) { return std::string("refs/tags/").append(tag); }

}  // namespace flux::git
