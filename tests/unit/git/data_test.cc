// Trees, packets and the cache's bounds.
#include <gtest/gtest.h>

#include <algorithm>

#include "internal/base/local_files.h"
#include "internal/git/advertisement.h"
#include "internal/git/pack_cache.h"
#include "internal/git/tree_edit.h"
#include "internal/git/tree_view.h"
#include "tests/support/result_matchers.h"

namespace flux::git {
namespace {

using test::Fails;
using test::Must;
using Kind = FileView::Kind;
using Names = std::vector<std::string>;

class Trees : public testing::Test {
 protected:
  std::string Add(const Object& object) {
    const std::string id = Must(ObjectId(object));
    objects[id] = object.content;
    return id;
  }

  std::string Edit(const std::string& from, const FileChanges& changes) {
    const EditedTree edited = Must(EditTree(from, changes, read));
    for (const Object& object : edited.new_objects) Add(object);
    return edited.root;
  }

  // A file in a directory, beside links and a submodule.
  std::string Sample() {
    Tree tree = Must(ParseTree(objects[Edit("", {{"dir/file", "content"}})]));
    for (const auto& [name, target] : FileMap{{"link", "dir/../dir"},
                                              {"up", "../x"},
                                              {"absolute", "/x"},
                                              {"loop", "loop"},
                                              {"dangling", "x"}}) {
      tree[name] = {TreeEntry::kLink, Add({ObjectType::kBlob, target})};
    }
    tree["module"] = {TreeEntry::kSubmodule, std::string(40, '1')};
    return Add({ObjectType::kTree, FormatTree(tree)});
  }

  std::map<std::string, std::string> objects;
  ObjectReader read = [this](const std::string& id, ObjectType) { return objects.at(id); };
};

TEST_F(Trees, LinksThatAreLeftOutAreNeitherListedNorRead) {
  const auto files = ViewTree(Sample(), read, Links::kLeftOut);
  EXPECT_EQ(Must(files->Read("dir/file")), "content");
  const Names names = Must(files->List(""));
  for (const char* path : {"link", "link/file", "up", "loop"}) {
    EXPECT_EQ(Must(files->Stat(path)), Kind::kMissing) << path;
    EXPECT_EQ(std::ranges::count(names, path), 0) << path;
  }
}

TEST_F(Trees, LinksAreFollowedOnlyInsideTheRepository) {
  const auto files = ViewTree(Sample(), read, Links::kFollowed);
  EXPECT_EQ(Must(files->Read("link/file")), "content");
  EXPECT_EQ(Must(files->List("link")), Names{"file"});
  EXPECT_EQ(Must(files->List("module")), Names{});
  EXPECT_EQ(Must(files->Stat("")), Kind::kDirectory);
  for (const char* path : {"dangling", "dir/file/x", "module/x"}) {
    EXPECT_EQ(Must(files->Stat(path)), Kind::kMissing) << path;
  }
  EXPECT_TRUE(Fails(files->Read("dir"), ErrorCode::kNotFound, "no file"));
  EXPECT_TRUE(Fails(files->List("dir/file"), ErrorCode::kNotFound, "no directory"));
  EXPECT_TRUE(Fails(files->Read("up"), ErrorCode::kInvalid, "leads out"));
  EXPECT_TRUE(Fails(files->Stat("absolute/y"), ErrorCode::kInvalid, "leads out"));
  EXPECT_TRUE(Fails(files->Read("loop"), ErrorCode::kInvalid, "form a loop"));
}

TEST_F(Trees, UnsafeWritesAreRefused) {
  const std::string root = Sample();
  for (const auto& [path, words] : FileMap{{"link", "symbolic link"},
                                           {"link/file", "symbolic link"},
                                           {"module/x", "submodule"},
                                           {"dir", "is a directory"},
                                           {"dir/file/x", "is a file"},
                                           {".git/config", ".git"},
                                           {"a/.GIT ./x", ".git"},
                                           {"a\\git~1\\x", ".git"},
                                           {"../x", "plain path"},
                                           {"a//b", "plain path"},
                                           {"", "plain path"},
                                           {std::string(4097, 'a'), "longer"}}) {
    EXPECT_TRUE(Fails(EditTree(root, {{path, "x"}}, read), ErrorCode::kInvalid, words)) << path;
  }
  EXPECT_TRUE(EditTree(root, {{".github/.gitignore", "x"}}, read));
}

TEST_F(Trees, WhatIsAlreadySoMakesNoObject) {
  const FileChanges changes = {
      {"dir/file", "content"}, {"dir/file/x", {}}, {"a/b", {}}, {"dir", {}}};
  EXPECT_TRUE(Must(EditTree(Sample(), changes, read)).new_objects.empty());
}

TEST_F(Trees, AFileAndADirectoryCanChangePlaces) {
  const std::string file = Edit("", {{"a", "1"}});
  const std::string directory = Edit(file, {{"a", {}}, {"a/b/c", "2"}});
  EXPECT_EQ(directory, Edit("", {{"a/b/c", "2"}}));
  EXPECT_EQ(Edit(directory, {{"a", "1"}, {"a/b/c", {}}}), file);
  EXPECT_EQ(Edit(directory, {{"a/b/c", {}}}),
            "4b825dc642cb6eb9a060e54bf8d69288fbee4904");  // Git's empty tree
}

TEST_F(Trees, ATruncatedTreeIsAnErrorOrAShorterTree) {
  const std::string content = objects[Sample()];
  size_t readable = 0;
  for (size_t size = 1; size <= content.size(); ++size) {
    const auto tree = ParseTree(content.substr(0, size));
    if (!tree) continue;
    EXPECT_EQ(tree->size(), ++readable);
  }
  EXPECT_EQ(readable, 7);
}

TEST(Packets, AreTheSameHoweverTheStreamIsCut) {
  const std::string stream = PacketLine("one") + "00010004" + PacketLine("two") + "0000 the rest";
  for (size_t size = 1; size <= stream.size(); ++size) {
    Names lines;
    PacketReader reader([&](const Packet& packet) {
      lines.emplace_back(packet.line());
      return packet.flush;
    });
    for (size_t at = 0; at < stream.size(); at += size) {
      Must(reader.Feed(stream.substr(at, size)));
    }
    EXPECT_EQ(lines, (Names{"one", "two", ""}));
  }
}

TEST(Packets, AServersErrorIsShownWithoutItsEscapes) {
  PacketReader reader([](const Packet&) { return false; });
  EXPECT_TRUE(Fails(reader.Feed(PacketLine("ERR \x1b[1;31mno\x1b[0m\r\n  entry")),
                    ErrorCode::kFailed, "said: no entry"));
  Advertisement listing;
  EXPECT_TRUE(Fails(AddRef("123 refs/heads/main", listing), ErrorCode::kFailed, "SHA-1"));
}

void KeepPack(const PackCache& cache, size_t bytes) {
  const TemporaryFolder staged = Must(cache.Stage());
  Must(WritePrivateFile(staged.path() + "/pack.idx", std::string(bytes, 'x')));
  EXPECT_NE(cache.Keep(staged, std::string(40, 'a')), staged.path());
  cache.Evict();
}

TEST(PackCache, StaysWithinItsLimits) {
  const TemporaryFolder home = Must(TemporaryFolder::Create());
  const CacheLimits limits{.total_bytes = 100, .packs_per_repository = 2};
  const PackCache first(home.path(), "first", limits);
  const PackCache second(home.path(), "second", limits);
  KeepPack(first, 101);
  EXPECT_TRUE(first.Load().empty());

  KeepPack(first, 50);
  KeepPack(first, 0);
  KeepPack(second, 50);
  EXPECT_EQ(first.Load().size(), 2);
  EXPECT_EQ(second.Load().at(0).commit, std::string(40, 'a'));
  KeepPack(second, 1);
  EXPECT_EQ(first.Load().size() + second.Load().size(), 2);

  const PackCache third(home.path(), "third", limits);
  for (int i = 0; i < 3; ++i) KeepPack(third, 0);
  EXPECT_TRUE(third.Load().empty());
}

}  // namespace
}  // namespace flux::git
