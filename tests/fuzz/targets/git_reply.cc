#include "internal/base/strings.h"
#include "internal/git/address.h"
#include "internal/git/receive_pack.h"
#include "internal/git/semver.h"
#include "internal/git/upload_pack.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

// Gives the next of `replies` to each request, in pieces of `piece` bytes.
class Playback final : public git::Conversation {
 public:
  Playback(std::string_view replies, size_t piece) : replies_(replies), piece_(piece) {}

  Status Exchange(const Context& /*context*/, std::string_view /*request*/,
                  const git::PacketHandler& reply) override {
    const auto [first, rest] = Cut(replies_, "====").value_or(std::pair(replies_, ""));
    replies_ = rest;
    git::PacketReader reader(reply);
    for (size_t at = 0; at < first.size(); at += piece_) TRY(reader.Feed(first.substr(at, piece_)));
    if (!reader.done()) return Fail(ErrorCode::kUnavailable, "the reply ends too soon");
    return {};
  }
  bool stateless() const override { return true; }

 private:
  std::string_view replies_;
  size_t piece_;
};

class PlaybackTransport final : public git::Transport {
 public:
  PlaybackTransport(std::string_view replies, size_t piece) : replies_(replies), piece_(piece) {}

  Result<std::unique_ptr<git::Conversation>> Begin(const Context& context,
                                                   std::string_view /*service*/,
                                                   const git::PacketHandler& greeting) override {
    auto conversation = std::make_unique<Playback>(replies_, piece_);
    TRY(conversation->Exchange(context, "", greeting));
    return conversation;
  }
  Result<std::string> KnownHosts(const Context&, git::OutdatedPins) override { return ""; }

 private:
  std::string_view replies_;
  size_t piece_;
};

struct Outcome {
  git::Refs refs;
  std::string pack;
  bool fetched = false;
  bool pushed = false;

  bool operator==(const Outcome&) const = default;
};

Outcome Converse(std::string_view replies, size_t piece) {
  const Context context;
  const std::string commit(40, 'a');
  PlaybackTransport transport(replies, piece);
  Outcome outcome;
  outcome.refs = git::UploadPack(transport).ListRefs(context, {"refs/"}).value_or(git::Refs());
  const auto keep = [&](std::string_view bytes) -> Status {
    outcome.pack.append(bytes);
    return {};
  };
  outcome.fetched =
      git::UploadPack(transport).Fetch(context, {.object = commit}, keep).status.has_value();
  const git::RefUpdate update{"refs/heads/main", commit, std::string(40, 'b'), "PACK"};
  outcome.pushed = git::SendPush(context, transport, update).status.has_value();
  return outcome;
}

void CheckRange(std::string_view range) {
  git::Refs tags;
  for (const char* tag : {"0.0.0", "v1.2.3", "1.3.0-rc.1", "2.0.0+b"}) tags[git::TagRef(tag)] = "";
  const Result<std::string> highest = git::HighestTagInRange(tags, range);
  if (!highest) return;
  Require(git::HighestTagInRange({{*highest, ""}}, range) == *highest,
          "the highest tag in a range is in it by itself");
}

}  // namespace

// A server's replies, with "====" between them, or a range of versions.
void GitReply(std::string_view input) {
  const Outcome outcome = Converse(input, input.size());
  Require(outcome == Converse(input, 3), "a reply means the same however it is cut");
  for (const auto& [name, commit] : outcome.refs) {
    Require(git::IsObjectId(commit), "a ref names an object");
  }
  Require(!HasControlCharacter(git::ServerWords(input)), "a server's words are safe to show");
  CheckRange(input);
}

}  // namespace flux::fuzz
