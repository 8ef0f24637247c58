#include "internal/checks/destination.h"

#include <gtest/gtest.h>

#include "tests/support/messages.h"
#include "tests/support/result_matchers.h"

namespace flux::checks {
namespace {

using test::Must;
using test::Phrases;
using test::Says;
using test::TextOf;

TEST(CheckNewBranch, SuggestsASimilarBranch) {
  const std::vector<std::string> branches{"main", "production", "release-1"};
  const struct {
    const char* name;
    const char* branch;
    bool starts_at_default_branch;
    const char* ending;
  } cases[] = {
      {"swapped letters", "mian", true, "from the default branch. Did you mean \"main\"?\n"},
      {"master for main", "master", true, "Did you mean \"main\"?\n"},
      {"two typos", "prodcuton", true, "Did you mean \"production\"?\n"},
      {"the next of a series", "release-2", true, "from the default branch.\n"},
      {"an orphan branch", "flux", false, "with no history.\n"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(Says(TextOf(CheckNewBranch(each.branch, branches, each.starts_at_default_branch)),
                     {"The branch will be created", each.ending}));
  }
}

TEST(CheckNewBranch, IsSilentForAnEmptyRepository) {
  EXPECT_EQ(TextOf(CheckNewBranch("main", {}, false)), "");
}

TEST(CheckNewPath, WarnsOnlyOfATypoOrAMove) {
  FileMap map{{"clusters/staging/apps.yaml", ""}, {"clusters/tests", ""}};
  for (const char* name : {"a", "production", "prod-1", "prod-eu", "eu-west-1a", "northeurope"}) {
    map[fmt::format("clusters/{}/ns/gotk-sync.yaml", name)] = "";
  }
  const MemoryFiles files(map);
  const struct {
    const char* name;
    const char* path;
    Phrases warning;
    bool moves = false;
  } cases[] = {
      {"a missing letter", "clusters/prodution", {"mean \"clusters/production\"?"}},
      {"a capital", "clusters/Production", {"mean \"clusters/production\"?"}},
      {"an underscore", "clusters/prod_1", {"mean \"clusters/prod-1\"?"}},
      {"swapped letters", "clusters/stagnig", {"mean \"clusters/staging\"?"}},
      {"two typos, for a path without Flux", "clusters/stageng2", {"mean \"clusters/staging\"?"}},
      {"a typo in each directory", "cluster/stagin", {"mean \"clusters/staging\"?"}},
      {"a typo in the parent", "cluster/new", {"mean \"clusters\"?"}},
      {"an existing path", "clusters/staging", {}},
      {"another letter", "clusters/b", {}},
      {"another number", "clusters/prod-2", {}},
      {"an added number", "clusters/staging2", {}},
      {"another region", "clusters/prod-us", {}},
      {"no suffix", "clusters/prod", {}},
      {"another zone", "clusters/eu-west-1b", {}},
      {"another direction", "clusters/eu-east-1a", {}},
      {"two letters from another cluster", "clusters/southeurope", {}},
      {"similar to a file", "clusters/test", {}},
      {"a new subdirectory", "clusters/staging/new", {}},
      {"a move to the top directory", "", {}, true},
      {"a move to an existing path", "clusters/staging", {}, true},
      {"a move to a new path", "clusters/b", {"only Flux's own files in it.\n"}, true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(Says(TextOf(Must(CheckNewPath(files, each.path, "ns", each.moves))), each.warning));
  }
}

}  // namespace
}  // namespace flux::checks
