#pragma once

#include <string>

#include "internal/git/repository.h"

namespace flux::git {

// As Remote::Descends(). Fetches history in a few growing steps, until the answer is known.
// kNotFound if the server does not have `commit`.
Result<bool> FindAncestor(const Context& context, Repository& repository, const std::string& commit,
                          const std::string& ancestor);

}  // namespace flux::git
