// Puts the git module in the tests' hands. Each line of input is a JSON request, and gets a line of
// JSON in reply. One pool serves them all, as in the provider. SIGINT cancels.
#include <csignal>
#include <filesystem>
#include <iostream>
#include <thread>

#include "internal/base/encoding.h"
#include "internal/base/parallel.h"
#include "internal/document/json.h"
#include "internal/git/address.h"
#include "internal/git/pool.h"

namespace flux::git {
namespace {

using document::Node;

std::vector<std::string> Strings(const Node& list) {
  std::vector<std::string> strings;
  for (const Node& item : list.items()) strings.push_back(item.text());
  return strings;
}

Result<std::shared_ptr<Remote>> Open(Pool& pool, const Node& request) {
  const auto text = [&](const char* name) { return request[name].AsString(); };
  const auto secret = [&](const char* name) { return Secret(text(name)); };
  Access access;
  access.url = TRY(ParseAddress(text("url")));
  access.proxy_url = secret("proxy_url");
  access.http = {text("username"), secret("password"), secret("bearer_token"), {}, text("ca")};
  if (request.Find("app_id") != nullptr) {
    access.http.github_app = {text("app_id"), text("installation_id"), secret("app_key"),
                              text("app_url")};
  }
  access.ssh = {text("username"),
                secret("private_key"),
                secret("passphrase"),
                request["agent"].AsBool(),
                Strings(request["host_key_algorithms"]),
                text("known_hosts"),
                std::chrono::seconds(request["patience"].AsInt()),
                HasRelativePath(text("url"))};
  const Secret key_ring(TRY(Base64Decode(text("key_ring_base64"))));
  return pool.Open(access, {"Flux", "flux@example.invalid", key_ring, secret("openpgp_passphrase"),
                            text("key_id"), secret("signing_key"), secret("signing_passphrase")});
}

// The commit, and the content of each file that the request names in "read".
Result<Node> Describe(const Snapshot& snapshot, const Node& request) {
  Node reply = Node::Map({{"commit", snapshot.commit}});
  for (const std::string& path : Strings(request["read"])) {
    std::string content = TRY(snapshot.checkout->Read(path));
    reply.Ensure({"files", path}) = std::move(content);
  }
  return reply;
}

Change ChangeIn(const Node& request) {
  Change change{.message = "Change files"};
  for (const auto& [path, content] : request["files"].members()) {
    change.files[path] = content.is_null() ? std::nullopt : std::optional(content.text());
  }
  return change;
}

// Writes "files", and adds a line to "append_to", which shows that a retry starts from the new tip.
// With "hang_until", the change is not decided until that file exists.
Result<Node> Commit(const Context& context, Remote& remote, const Node& request) {
  int calls = 0;
  const CommitOutcome outcome = TRY(
      remote.Commit(context, request["branch"].text(), [&](const BranchTip& tip) -> Result<Change> {
        ++calls;
        if (const Node* path = request.Find("hang_until")) {
          while (!std::filesystem::exists(path->text()))
            TRY(context.Sleep(std::chrono::milliseconds(10)));
        }
        Change change = ChangeIn(request);
        if (const Node* path = request.Find("append_to")) {
          change.files[path->text()] = TRY(tip.snapshot.files->Read(path->text())) + "line\n";
        }
        return change;
      }));
  Node reply = TRY(Describe(outcome.snapshot, request));
  reply.Ensure("pushed") = outcome.pushed;
  reply.Ensure("calls") = calls;
  return reply;
}

Node ToReply(const Result<Node>& result) {
  if (result) return Node::Map({{"value", *result}});
  return Node::Map(
      {{"code", static_cast<int>(result.error().code)}, {"message", result.error().message}});
}

Result<Node> Serve(const Context& base, Pool& pool, const Node& request) {
  const std::string& call = request["call"].text();
  if (call == "at_once") {
    const std::vector<Node>& requests = request["requests"].items();
    std::vector<Node> replies(requests.size());
    TRY(ParallelFor(requests.size(), requests.size(), [&](size_t i) -> Status {
      replies[i] = ToReply(Serve(base, pool, requests[i]));
      return {};
    }));
    return Node::List(std::move(replies));
  }
  const Context context =
      base.WithTimeout(std::chrono::milliseconds(request["timeout_ms"].AsInt()));
  const std::shared_ptr<Remote> remote = TRY(Open(pool, request));
  if (call == "commit") return Commit(context, *remote, request);
  if (call == "known_hosts") return TRY(remote->KnownHosts(context, git::OutdatedPins::kKeep));
  if (call == "descends") {
    return TRY(remote->Descends(context, request["commit"].text(), request["ancestor"].text()));
  }
  const Lease lease{request["branch"].text(), request["lease"].AsString()};
  if (call == "reset_branch")
    return TRY(remote->ResetBranch(context, lease, request["parent"].text(), ChangeIn(request)));
  Node reply;
  if (call == "list_refs") {
    const Refs refs = TRY(remote->ListRefs(context, Strings(request["prefixes"])));
    reply = Node::Map();
    for (const auto& [name, commit] : refs) reply.Ensure(name) = commit;
  } else if (call == "read_commit") {
    const Snapshot snapshot = TRY(remote->ReadCommit(context, request["commit"].text()));
    reply = TRY(Describe(snapshot, request));
  } else if (call == "read_branch") {
    const BranchTip tip = TRY(remote->ReadBranch(context, request["branch"].text()));
    reply = TRY(Describe(tip.snapshot, request));
    reply.Ensure("exists") = tip.exists;
  } else if (call == "describe_commit") {
    const CommitDetails details = TRY(remote->DescribeCommit(context, request["commit"].text()));
    const auto list = [](const std::vector<std::string>& texts) {
      return Node::List(std::vector<Node>(texts.begin(), texts.end()));
    };
    reply = Node::Map({{"parents", list(details.parents)},
                       {"message", details.message},
                       {"changed_paths", list(details.changed_paths)}});
  } else if (call == "delete_branch") {
    TRY(remote->DeleteBranch(context, lease));
  } else if (call == "connect_early") {
    remote->ConnectEarly();
  } else if (call == "check_write_access") {
    TRY(remote->CheckWriteAccess(context));
  } else if (call != "open") {
    return Fail(ErrorCode::kInvalid, "there is no call {}", call);
  }
  return reply;
}

}  // namespace
}  // namespace flux::git

int main() {
  using flux::document::Node;
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, nullptr);
  std::stop_source stop;
  std::thread([interrupt, stop]() mutable {
    int signal = 0;
    sigwait(&interrupt, &signal);
    stop.request_stop();
  }).detach();

  flux::git::Pool pool;
  for (std::string line; std::getline(std::cin, line);) {
    const Node request = flux::document::ParseJson(line).value_or(Node());
    const auto result = flux::git::Serve(flux::Context(stop.get_token()), pool, request);
    std::cout << flux::document::ToJson(flux::git::ToReply(result)) << '\n' << std::flush;
  }
}
