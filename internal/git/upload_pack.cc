#include "internal/git/upload_pack.h"

#include <algorithm>
#include <set>

#include "internal/base/strings.h"

namespace flux::git {
namespace {

std::string Command(const Advertisement& server, std::string_view name) {
  return PacketLine(fmt::format("command={}", name)) +
         (server.Offers("agent") ? PacketLine(kAgentCapability) : "") + std::string(kDelimiter);
}

std::string PacketLines(std::string_view verb, const std::vector<std::string>& arguments) {
  std::string lines;
  for (const auto& argument : arguments) lines += PacketLine(fmt::format("{} {}", verb, argument));
  return lines;
}

// Calling each commit that we have shallow stops the server from assuming that we have its parents.
std::string DepthLines(const FetchRequest& request) {
  if (request.depth == 0) return "";
  return PacketLines("shallow", request.haves) +
         PacketLine(fmt::format("deepen {}", request.depth));
}

// Adds to `listing` the refs that a server of version 2 has.
Status AskForRefs(const Context& context, Conversation& conversation,
                  const std::vector<std::string>& prefixes, Advertisement& listing) {
  const std::string request = Command(listing, "ls-refs") + PacketLine("peel") +
                              PacketLines("ref-prefix", prefixes) + std::string(kFlush);
  return conversation.Exchange(context, request, [&](const Packet& packet) -> Result<bool> {
    if (!packet.flush) TRY(AddRef(packet.line(), listing));
    return packet.flush;
  });
}

// JGit's words for an object that it lacks, and also for one that it will not send.
bool IsInvalidWant(std::string_view server_error) {
  return server_error.contains("want ") && server_error.contains(" not valid");
}

// Only when it may send a thin pack does Git leave out the files of a shallow commit that we have.
std::string Version2Fetch(const Advertisement& server, const std::vector<std::string>& wants,
                          const FetchRequest& request) {
  const auto fetch = server.capabilities.find("fetch");
  const auto features =
      Split(fetch == server.capabilities.end() ? std::string_view() : fetch->second, ' ');
  std::string text = Command(server, "fetch") + PacketLine("thin-pack") + PacketLine("ofs-delta") +
                     PacketLine("no-progress") + PacketLines("want", wants);
  if (std::ranges::count(features, "shallow") > 0) text += DepthLines(request);
  if (std::ranges::count(features, "filter") > 0 && !request.filter.empty()) {
    text += PacketLine("filter " + request.filter);
  }
  return text + PacketLines("have", request.haves) + PacketLine("done") + std::string(kFlush);
}

// No filter here, since version 0 does not promise to send what was left out when asked later.
Result<std::string> Version0Fetch(const Advertisement& server, std::vector<std::string> wants,
                                  const FetchRequest& request) {
  if (!server.Offers("side-band-64k") && !server.Offers("side-band")) {
    return Fail(ErrorCode::kFailed,
                "the server lacks Git's side-band capability, which is needed to fetch");
  }
  // Azure DevOps refuses a client that does not name multi_ack_detailed.
  wants.front() += server.Agreed("multi_ack_detailed thin-pack ofs-delta no-progress");
  wants.front() += server.Offers("side-band-64k") ? " side-band-64k" : " side-band";
  return PacketLines("want", wants) + (server.Offers("shallow") ? DepthLines(request) : "") +
         std::string(kFlush) + PacketLines("have", request.haves) + PacketLine("done");
}

}  // namespace

Result<Refs> UploadPack::ListRefs(const Context& context,
                                  const std::vector<std::string>& prefixes) {
  EndUnlessReusable();
  std::optional<Advertisement> listing = TRY(ListWithoutGreeting(context, prefixes));
  if (!listing) listing = TRY(List(context, prefixes));
  std::erase_if(listing->refs, [&](const auto& ref) {
    return std::ranges::none_of(prefixes,
                                [&](const auto& prefix) { return ref.first.starts_with(prefix); });
  });
  return std::move(listing->refs);
}

Result<std::optional<Advertisement>> UploadPack::ListWithoutGreeting(
    const Context& context, const std::vector<std::string>& prefixes) {
  if (service_ || !may_skip_greeting_ || !cache_.SpeaksVersion2()) return std::nullopt;
  const std::unique_ptr<Conversation> conversation = transport_.SkipGreeting();
  if (!conversation) return std::nullopt;
  Advertisement listing{.version_2 = true};
  const Status listed = AskForRefs(context, *conversation, prefixes, listing);
  // An empty reply could also come from a server that did not understand the request.
  if (listed && !listing.refs.empty()) return listing;
  // Trying wrong credentials twice would only bring a lockout nearer.
  if (!listed &&
      (IsContextEnd(listed.error()) || listed.error().code == ErrorCode::kUnauthenticated))
    return std::unexpected(listed.error());
  may_skip_greeting_ = false;
  return std::nullopt;
}

Result<Advertisement> UploadPack::List(const Context& context,
                                       const std::vector<std::string>& prefixes) {
  TRY(Start(context));
  Advertisement listing = service_->advertisement;
  if (!listing.version_2) return listing;
  const Status listed = AskForRefs(context, *service_->conversation, prefixes, listing);
  if (!listed) service_.reset();
  TRY(listed);
  return listing;
}

Result<bool> UploadPack::CanAskFor(const Context& context, std::string_view object) {
  TRY(Start(context));
  return TakesWant(object);
}

bool UploadPack::TakesWant(std::string_view object) const {
  const Advertisement& server = service_->advertisement;
  return !not_tips_.contains(object) && (server.version_2 || server.wants.contains(object) ||
                                         server.Offers("allow-reachable-sha1-in-want"));
}

Result<std::vector<std::string>> UploadPack::ChooseWants(const Context& context,
                                                         const std::string& object) {
  if (TakesWant(object)) {
    const auto& wants = service_->advertisement.wants;
    const auto tag = wants.find(object);
    return std::vector{tag != wants.end() ? tag->second : object};
  }
  const Advertisement listing = TRY(List(context, {"refs/heads/", "refs/tags/"}));
  std::set<std::string> tips;
  for (const auto& [name, commit] : listing.refs) {
    if (name.starts_with("refs/heads/") || name.starts_with("refs/tags/"))
      tips.insert(listing.wants.at(commit));
  }
  if (tips.empty()) return Fail(ErrorCode::kNotFound, "the repository is empty");
  return std::vector(tips.begin(), tips.end());
}

FetchOutcome UploadPack::Fetch(const Context& context, const FetchRequest& request,
                               const PackSink& sink) {
  // JGit meets a request for a missing commit with an internal error, or hangs up. What tells that
  // from an outage is that it happens again, just after a listing that went well.
  bool is_suspect = false;
  if (std::exchange(last_unanswered_, "") == request.object) {
    const Result<Advertisement> tips = List(context, {"refs/heads/", "refs/tags/"});
    if (!tips) return {std::unexpected(tips.error())};
    is_suspect = !tips->wants.contains(request.object);
  }
  std::string server_error;
  bool has_begun = false;
  const auto note_and_sink = [&](std::string_view bytes) {
    has_begun = true;
    return sink(bytes);
  };
  Status status = DownloadPack(context, request, note_and_sink, server_error);
  const bool is_unanswered = FailedWith(status, ErrorCode::kUnavailable) && !has_begun &&
                             transport_.outage() != Outage::kBusy;
  if (is_unanswered) last_unanswered_ = request.object;
  if (!status && (IsInvalidWant(server_error) || (is_unanswered && is_suspect))) {
    // After the first time we asked for the refs' tips, so one has just moved or the server is ill.
    status.error().code =
        not_tips_.insert(request.object).second ? ErrorCode::kNotFound : ErrorCode::kUnavailable;
  }
  return {status, FailedWith(status, ErrorCode::kFailed) && server_error.contains("filter")};
}

Status UploadPack::DownloadPack(const Context& context, FetchRequest request, const PackSink& sink,
                                std::string& server_error) {
  TRY(Start(context));
  // A server that sends only tips would never send a file that it had left out.
  if (!not_tips_.empty() && request.filter.starts_with("blob:")) request.filter.clear();
  const std::vector<std::string> wants = TRY(ChooseWants(context, request.object));
  const Advertisement& server = service_->advertisement;
  const std::string text = server.version_2 ? Version2Fetch(server, wants, request)
                                            : TRY(Version0Fetch(server, wants, request));
  // The text before the pack tells us nothing that we need: which commits are shallow, and which
  // of ours the server has.
  bool in_pack = false;
  const auto on_packet = [&](const Packet& packet) -> Result<bool> {
    if (packet.flush) return in_pack;
    if (packet.data.starts_with('\3')) {
      server_error = ServerWords(packet.data);
      return Fail(ErrorCode::kFailed, "the server said: {}", server_error);
    }
    if (packet.data.starts_with('\1')) {
      in_pack = true;
      TRY(sink(packet.data.substr(1)));
    }
    return false;
  };
  Status status = service_->conversation->Exchange(context, text, on_packet);
  if (!status) {
    server_error += service_->conversation->server_error();
    service_.reset();
  }
  EndUnlessReusable();
  return status;
}

Status UploadPack::Start(const Context& context) {
  if (service_) return {};
  service_ = TRY(StartService(context, transport_, kUploadPack));
  if (service_->conversation->stateless())
    cache_.NoteVersion2(service_->advertisement.version_2 && transport_.SkipGreeting() != nullptr);
  return {};
}

// A Git process reads the refs once, so it is good for one listing and the fetch that follows. In
// version 0 the listing is the greeting itself.
void UploadPack::EndUnlessReusable() {
  if (service_ && !(service_->advertisement.version_2 && service_->conversation->stateless())) {
    service_.reset();
  }
}

}  // namespace flux::git
