#include "internal/git/ssh_identity.h"

#include "internal/base/os/sockets.h"
#include "internal/crypto/ssh_wire.h"

namespace flux::git {
namespace {

using crypto::SshReader;

// From the SSH agent protocol (draft-miller-ssh-agent). Each reply's number follows its request's.
constexpr char kListKeys = 11;
constexpr char kSign = 13;
constexpr uint32_t kWithSha256 = 2;
constexpr uint32_t kWithSha512 = 4;
constexpr size_t kMaxReplyBytes = 256 << 10;

Result<std::string> AskAgent(const Context& context, const std::string& path, char request,
                             std::string_view arguments) {
  const auto agent = os::LocalConnection::Open(path);
  const Status sent = agent ? (*agent)->Send(crypto::SshStrings(request + std::string(arguments)))
                            : std::unexpected(agent.error());
  if (!sent) {
    return Fail(ErrorCode::kUnauthenticated, "cannot reach the ssh-agent at {}: {}", path,
                sent.error().message);
  }
  std::string received;
  while (true) {
    TRY(While("waiting for the ssh-agent", context.Check()));
    const Result<std::string> piece = (*agent)->Receive(std::chrono::milliseconds(100));
    if (!piece) break;
    if (piece->empty()) continue;
    SshReader reader(received.append(*piece));
    const size_t size = reader.Uint32();
    if (size > kMaxReplyBytes) {
      return Fail(ErrorCode::kInvalid,
                  "the reply from the ssh-agent at {} is larger than the limit of {} bytes", path,
                  kMaxReplyBytes);
    }
    const std::string_view reply = reader.Bytes(size);
    if (!reader.ok()) continue;
    if (!reply.starts_with(static_cast<char>(request + 1))) break;
    return std::string(reply.substr(1));
  }
  return Fail(ErrorCode::kUnauthenticated, "the ssh-agent at {} refused the request", path);
}

}  // namespace

SshIdentity KeyIdentity(const crypto::PrivateKey& key) {
  return {key.public_key(),
          fmt::format("the {} key {}", key.public_key().Type(), key.public_key().Fingerprint()),
          [key](const Context&, std::string_view data, std::string_view algorithm) {
            return key.SignForSsh(data, algorithm);
          }};
}

Result<std::vector<SshIdentity>> AgentIdentities(const Context& context,
                                                 const std::string& socket_path) {
  const std::string listing = TRY(AskAgent(context, socket_path, kListKeys, ""));
  SshReader reader(listing);
  std::vector<SshIdentity> identities;
  for (uint32_t left = reader.Uint32(); left > 0; --left) {
    const crypto::SshPublicKey key{std::string(reader.String())};
    reader.String();  // the comment
    if (!reader.ok()) break;
    const auto sign = [key, socket_path](const Context& signing, std::string_view data,
                                         std::string_view algorithm) -> Result<std::string> {
      const uint32_t flags = algorithm.starts_with("rsa-sha2-512")   ? kWithSha512
                             : algorithm.starts_with("rsa-sha2-256") ? kWithSha256
                                                                     : 0;
      const std::string reply =
          TRY(AskAgent(signing, socket_path, kSign,
                       crypto::SshStrings(key.blob, data) + crypto::SshUint32(flags)));
      return std::string(SshReader(reply).String());
    };
    identities.push_back(
        {key, fmt::format("the agent's {} key {}", key.Type(), key.Fingerprint()), sign});
  }
  return identities;
}

}  // namespace flux::git
