// The title and the body of a pull request.
#pragma once

#include <string>
#include <string_view>

#include "internal/delivery/delivery.h"
#include "internal/delivery/forge/forge.h"

namespace flux::delivery {

// Whatever comes from the user is set as code, where a host takes no text for a mention, a link to
// an issue, a command or markup.
forge::Draft DraftFor(const Commit& commit, std::string head, std::string base,
                      std::string_view appendix);

// `body` with the provider's part replaced by `part`, which is a draft's body. What other people
// have written before or after that part stays.
std::string ReplaceOwnPart(std::string_view body, std::string_view part);

// The body for a request that the provider closes.
std::string WithdrawnBody(std::string_view body);

// Whether `body` is that of a draft for these changes. Other edits to it do not matter.
bool IsBodyFor(std::string_view body, const FileChanges& changes);

// "pull request URL", or "branch NAME" if the host has no API.
std::string NameOf(const forge::PullRequest& request, std::string_view head);

}  // namespace flux::delivery
