// Reading a commit's files, and making the next commit in memory.
#pragma once

#include <memory>
#include <string>

#include "internal/git/commit_writer.h"
#include "internal/git/remote.h"
#include "internal/git/repository.h"

namespace flux::git {

// Reads the objects among the files of `commit`, which may be a draft. `name` is for messages.
ObjectReader ReaderOf(const Context& context, const std::shared_ptr<Repository>& repository,
                      const std::string& name, const std::string& commit);

// Commits `change` on top of `parent`, which is empty for none. `below` is the draft of `parent`,
// or null if that is on the server. Null if no file changes.
Result<std::shared_ptr<const Draft>> WriteDraft(const Context& context,
                                                const std::shared_ptr<Repository>& repository,
                                                const std::string& name, const CommitWriter& writer,
                                                const std::string& parent,
                                                std::shared_ptr<const Draft> below,
                                                const Change& change);

}  // namespace flux::git
