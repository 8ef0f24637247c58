#include "internal/base/cache_files.h"

#include <filesystem>

#include "tests/support/scratch.h"

namespace flux {
namespace {

TEST(EvictCacheFiles, KeepsTheMostRecentlyUsedThatFit) {
  const test::ScratchDirectory cache;
  auto time = std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
  for (const char* name : {"other", "x-1", "x-2", "x-3", "x-4"}) {
    std::filesystem::last_write_time(cache.Write(name, "12345"), time += std::chrono::minutes(1));
  }
  MarkCacheFileUsed(cache.path() + "/x-1");
  EvictCacheFiles(cache.path(), "x-", 3);
  EXPECT_EQ(ListLocalDirectory(cache.path()),
            (std::vector<std::string>{"other", "x-1", "x-3", "x-4"}));
  EvictCacheFiles(cache.path(), "x-", 3, 10);
  EXPECT_EQ(ListLocalDirectory(cache.path()), (std::vector<std::string>{"other", "x-1", "x-4"}));
}

}  // namespace
}  // namespace flux
