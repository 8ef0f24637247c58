#include "internal/oci/layer.h"

#include "internal/oci/limits.h"
#include "tests/support/result_matchers.h"
#include "tests/support/tar_builder.h"

namespace flux::oci {
namespace {

using test::Fails;
using test::Gzip;
using test::Must;
using test::TarBlocks;
using test::TarGz;
using Names = std::vector<std::string>;
using enum FileView::Kind;

Result<std::shared_ptr<const FileView>> Unpack(std::string_view archive,
                                               const Context& context = Context()) {
  const auto file = Must(os::OpenFile::Temporary());
  Must(file->Append(archive));
  return UnpackLayer(context, *file);
}

// The members of a gzip file are read one after another, which makes large archives cheap.
std::string Repeated(const std::string& blocks, size_t count) {
  const std::string member = Gzip(blocks, Z_BEST_SPEED);
  std::string archive;
  for (size_t i = 0; i < count; ++i) archive += member;
  return archive;
}

std::string LongNamed(size_t length) {
  return TarBlocks({{"././@LongLink", std::string(length, 'a'), 'L'}, {"a"}});
}

TEST(Layer, HoldsWhatSourceControllerWouldUnpack) {
  const auto files = Must(Unpack(TarGz({{".", "", '5'},
                                        {"./a/b/c", "old"},
                                        {"a.yaml", "1"},
                                        {"a-b/x", "2"},
                                        {"a/b.txt", "3"},
                                        {"a/b/c", "new"},
                                        {"empty/", "", '5'},
                                        {"soft", "", '2'},
                                        {"hard", "", '1'},
                                        {"big", std::string(200'000, 'x')}})));
  EXPECT_EQ(files->List(""), (Names{"a", "a-b", "a.yaml", "big", "empty", "hard"}));
  EXPECT_EQ(files->List("a"), (Names{"b", "b.txt"}));
  EXPECT_EQ(files->List("empty"), Names());
  EXPECT_EQ(files->Read("a/b/c"), "new");
  EXPECT_EQ(files->Read("hard"), "");
  EXPECT_EQ(files->Read("big"), std::string(200'000, 'x'));
  EXPECT_EQ(files->Stat("a/b"), kDirectory);
  EXPECT_EQ(files->Stat("a.yaml"), kFile);
  for (const char* path : {"soft", "a.y", "a.yaml/x", "z"}) EXPECT_EQ(files->Stat(path), kMissing);
  EXPECT_TRUE(Fails(files->Read("a"), ErrorCode::kNotFound, "no file"));
  EXPECT_TRUE(Fails(files->List("a.yaml"), ErrorCode::kNotFound, "no directory"));
  EXPECT_EQ(Must(Unpack(TarGz({})))->List(""), Names());
}

TEST(Layer, KeepsNamesThatAreNotAscii) {
  const auto files = Must(Unpack(TarGz({{"pax",
                                         "15 path=e\xCC\x81\xC3\xA9"
                                         "x\n",
                                         'x'},
                                        {"x", "1"}})));
  EXPECT_EQ(files->List(""), Names{"e\xCC\x81\xC3\xA9x"});
}

TEST(Layer, BadArchivesAreRefused) {
  const std::string good = TarGz({{"a", "1"}});
  const std::string mebibyte(1 << 20, '\0');
  for (const auto& [cause, archive] : std::vector<std::pair<std::string, std::string>>{
           {"not a valid gzip", "<html>"},
           {"not a valid gzip", ""},
           {"ends too soon", good.substr(0, good.size() - 4)},
           {"incorrect data check", good.substr(0, good.size() - 8) + std::string(8, '\0')},
           {"not a valid tar", Gzip(std::string(2000, 'x'))},
           {"not a valid tar", TarGz({{"a", "", '0', 100'000}})},
           {"leads outside", TarGz({{"../a"}})},
           {"leads outside", TarGz({{"/a"}})},
           {"leads outside", TarGz({{"../a", "", '2'}})},
           {"Flux refuses", TarGz({{"a/../b"}})},
           {"Flux refuses", TarGz({{"a\\b"}})},
           {"not a regular file", TarGz({{"fifo", "", '6'}})},
           {"not a regular file", TarGz({{"."}})},
           {"both as a file", TarGz({{"a/b/c"}, {"a.b"}, {"a"}})},
           {"both as a file", TarGz({{"a"}, {"a", "", '5'}})},
           {"path longer", Gzip(LongNamed(kMaxPathBytes + 1))},
           {"paths add up", Repeated(LongNamed(kMaxPathBytes), 5000)},
           {"limit of 200000 entries",
            Repeated(TarBlocks(std::vector<test::TarItem>(1000, {"a"})), 201)},
           {"limit of 256 MiB", TarGz({{"a", "", '0', kMaxUnpackedBytes + 1}})},
           {"limit of 256 MiB",
            Gzip(TarBlocks({{"a", "", '0', kMaxUnpackedBytes}})) + Repeated(mebibyte, 257)},
       }) {
    EXPECT_TRUE(Fails(Unpack(archive), ErrorCode::kInvalid, cause)) << cause;
  }
}

TEST(Layer, FiftyThousandFilesCanBeRead) {
  std::vector<test::TarItem> items;
  for (int i = 0; i < 50'000; ++i) {
    items.push_back({fmt::format("apps/{}/{}.yaml", i % 500, i), std::to_string(i)});
  }
  const auto files = Must(Unpack(TarGz(items)));
  EXPECT_EQ(Must(files->List("apps")).size(), 500U);
  EXPECT_EQ(Must(files->List("apps/7")).size(), 100U);
  EXPECT_EQ(files->Read("apps/499/49999.yaml"), "49999");
}

TEST(Layer, CancellationEndsUnpacking) {
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(Fails(Unpack(TarGz({}), Context(stop.get_token())), ErrorCode::kCancelled, ""));
}

}  // namespace
}  // namespace flux::oci
