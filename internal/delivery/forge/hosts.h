// The values of `git.pull_request.host`, and the forge that the Git settings lead to.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "internal/delivery/forge/api.h"
#include "internal/delivery/forge/forge.h"
#include "internal/source/git_settings.h"

namespace flux::delivery::forge {

// A repository, as its host's API names it.
struct Location {
  std::string api_url;  // with no slash at its end
  std::string project;  // "owner/repository". On GitLab it may have more parts
};

std::vector<std::string> HostNames();

// Uses no network. Refuses settings from which the host, its API or a token cannot be derived.
// Without a `client`, it makes one with the proxy and the certificate authority of the settings.
Result<std::unique_ptr<Forge>> OpenForge(const source::GitSettings& settings,
                                         std::shared_ptr<http::Client> client = nullptr);

// Each is defined in the file of its host's name.
std::unique_ptr<Forge> NewGitHub(Api api, const Location& location);
std::unique_ptr<Forge> NewGitLab(Api api, const Location& location);
std::unique_ptr<Forge> NewGitea(Api api, const Location& location);
std::unique_ptr<Forge> NewForgeWithoutApi();

}  // namespace flux::delivery::forge
