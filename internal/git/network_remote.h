#pragma once

#include <memory>
#include <string>

#include "internal/git/commit_writer.h"
#include "internal/git/remote.h"
#include "internal/git/repository.h"

namespace flux::git {

// The Remote that talks to a server. `name` is its address, for messages.
std::shared_ptr<Remote> NewNetworkRemote(std::string name, std::shared_ptr<Repository> repository,
                                         CommitWriter writer);

}  // namespace flux::git
