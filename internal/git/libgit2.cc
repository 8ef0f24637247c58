#include "internal/git/libgit2.h"

#include <git2.h>

namespace flux::git {

void InitialiseLibgit2() {
  [[maybe_unused]] static const bool kInitialised = [] {
    git_libgit2_init();
    for (const int level :
         {GIT_CONFIG_LEVEL_SYSTEM, GIT_CONFIG_LEVEL_XDG, GIT_CONFIG_LEVEL_GLOBAL}) {
      git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, level, "");
    }
    // By default a whole pack stays mapped, and so comes to count as our memory.
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, size_t{1} << 20);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, size_t{8} << 20);
    git_libgit2_opts(GIT_OPT_ENABLE_CACHING, 0);
    return true;
  }();
}

Status Libgit2Status(int result) {
  if (result >= 0) return {};
  return Fail(ErrorCode::kFailed, "{}", git_error_last()->message);
}

}  // namespace flux::git
