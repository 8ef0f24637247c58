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

bool TakesWant(const Advertisement& server, std::string_view object) {
  return server.version_2 || server.wants.contains(object) ||
         server.Offers("allow-reachable-sha1-in-want");
}

// Only when it may send a thin pack does Git leave out the files of a shallow commit that we have.
std::string Version2Fetch(const Advertisement& server, const FetchRequest& request) {
  const auto fetch = server.capabilities.find("fetch");
  const auto features =
      Split(fetch == server.capabilities.end() ? std::string_view() : fetch->second, ' ');
  std::string text = Command(server, "fetch") + PacketLine("thin-pack") + PacketLine("ofs-delta") +
                     PacketLine("no-progress") + PacketLine("want " + request.object);
  if (std::ranges::count(features, "shallow") > 0) text += DepthLines(request);
  if (std::ranges::count(features, "filter") > 0 && !request.filter.empty()) {
    text += PacketLine("filter " + request.filter);
  }
  return text + PacketLines("have", request.haves) + PacketLine("done") + std::string(kFlush);
}

// No filter here, since version 0 does not promise to send what was left out when asked later.
Result<std::string> Version0Fetch(const Advertisement& server, const FetchRequest& request) {
  std::set<std::string> objects;
  if (const auto want = server.wants.find(request.object); want != server.wants.end()) {
    objects.insert(want->second);
  } else if (TakesWant(server, request.object)) {
    objects.insert(request.object);
  } else {
    for (const auto& [name, commit] : server.refs) {
      if (!name.starts_with("refs/heads/") && !name.starts_with("refs/tags/")) continue;
      objects.insert(server.wants.at(commit));
    }
  }
  if (objects.empty()) return Fail(ErrorCode::kNotFound, "the repository is empty");
  if (!server.Offers("side-band-64k") && !server.Offers("side-band")) {
    return Fail(ErrorCode::kFailed,
                "the server lacks Git's side-band capability, which is needed to fetch");
  }
  std::vector<std::string> wants(objects.begin(), objects.end());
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
  TRY(Start(context));
  Advertisement listing = service_->advertisement;
  if (listing.version_2) {
    const std::string request = Command(listing, "ls-refs") + PacketLine("peel") +
                                PacketLines("ref-prefix", prefixes) + std::string(kFlush);
    const auto on_ref = [&](const Packet& packet) -> Result<bool> {
      if (!packet.flush) TRY(AddRef(packet.line(), listing));
      return packet.flush;
    };
    const Status listed = service_->conversation->Exchange(context, request, on_ref);
    if (!listed) service_.reset();
    TRY(listed);
  }
  std::erase_if(listing.refs, [&](const auto& ref) {
    return std::ranges::none_of(prefixes,
                                [&](const auto& prefix) { return ref.first.starts_with(prefix); });
  });
  return std::move(listing.refs);
}

Result<bool> UploadPack::CanAskFor(const Context& context, std::string_view object) {
  TRY(Start(context));
  return TakesWant(service_->advertisement, object);
}

FetchOutcome UploadPack::Fetch(const Context& context, const FetchRequest& request,
                               const PackSink& sink) {
  std::string server_error;
  const Status status = DownloadPack(context, request, sink, server_error);
  return {status, FailedWith(status, ErrorCode::kFailed) && server_error.contains("filter")};
}

Status UploadPack::DownloadPack(const Context& context, const FetchRequest& request,
                                const PackSink& sink, std::string& server_error) {
  TRY(Start(context));
  const Advertisement& server = service_->advertisement;
  const std::string text =
      server.version_2 ? Version2Fetch(server, request) : TRY(Version0Fetch(server, request));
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
  if (!service_) service_ = TRY(StartService(context, transport_, kUploadPack));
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
