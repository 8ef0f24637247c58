#include "internal/git/receive_pack.h"

#include <algorithm>
#include <array>

#include "internal/base/strings.h"
#include "internal/git/advertisement.h"

namespace flux::git {
namespace {

// The words of Git, JGit and GitHub for a ref that could not be moved just now.
constexpr std::array kRefTroubles{"cannot lock", "failed to lock", "failed to update ref",
                                  "lock error", "error in commit_refs"};

// Sets all of `outcome` that is learnt on the way. Sets `server_error` to the server's own
// explanation of a failure, if it gives one.
Status Push(const Context& context, Transport& transport, const RefUpdate& update,
            PushOutcome& outcome, std::string& server_error) {
  Service service = TRY(StartService(context, transport, kReceivePack));
  Advertisement& server = service.advertisement;
  if (server.refs[update.ref] != update.old_commit) {
    outcome.found_at = server.refs[update.ref];
    return Fail(ErrorCode::kConflict, "someone else pushed to {} first", update.ref);
  }
  if (!server.Offers("report-status")) {
    return Fail(ErrorCode::kFailed,
                "the server lacks Git's report-status capability, which is needed to tell whether "
                "a push succeeded");
  }

  bool accepted = false;
  std::string reasons;
  std::string messages;  // from hooks
  const PacketHandler on_report = [&](const Packet& packet) -> Result<bool> {
    std::string_view line = packet.line();
    accepted = accepted || line == "ok " + update.ref;
    if (line != "unpack ok" &&
        (ConsumePrefix(line, "ng " + update.ref) || ConsumePrefix(line, "unpack"))) {
      CollectWords(reasons, line);
    }
    return packet.flush;
  };
  PacketReader report(on_report);
  const PacketHandler on_band = [&](const Packet& packet) -> Result<bool> {
    if (packet.flush) return true;
    if (packet.data.starts_with('\1')) {
      TRY(report.Feed(packet.data.substr(1)));
    } else {
      CollectWords(messages, packet.data.substr(1));
    }
    return false;
  };

  const std::string command =
      fmt::format("{:0>40} {:0>40} {}{}{}", update.old_commit, update.new_commit, update.ref, '\0',
                  server.Agreed("report-status side-band-64k quiet"));
  outcome.was_sent = true;
  const Status sent =
      service.conversation->Finish(context, PacketLine(command).append(kFlush) + update.pack,
                                   server.Offers("side-band-64k") ? on_band : on_report);
  if (accepted) return {};
  server_error = fmt::format("{}\n{}\n{}", ServerWords(reasons), ServerWords(messages),
                             service.conversation->server_error());
  if (reasons.empty() && messages.empty()) TRY(sent);
  if (reasons.empty()) {
    return Fail(sent ? ErrorCode::kUnavailable : sent.error().code,
                "the server did not report whether the push succeeded. It said: {}",
                ServerWords(messages));
  }
  return Fail(ErrorCode::kForbidden, "the server refused the push ({}){}{}", ServerWords(reasons),
              messages.empty() ? "" : ": ", ServerWords(messages));
}

}  // namespace

PushOutcome SendPush(const Context& context, Transport& transport, const RefUpdate& update) {
  std::string server_error;
  PushOutcome outcome;
  outcome.status = Push(context, transport, update, outcome, server_error);
  outcome.outage = transport.outage();
  if (FailedWith(outcome.status, ErrorCode::kForbidden)) {
    outcome.ref_locked = std::ranges::any_of(
        kRefTroubles, [&](const char* words) { return server_error.contains(words); });
    outcome.hook_declined = server_error.contains("declined");
  }
  return outcome;
}

}  // namespace flux::git
