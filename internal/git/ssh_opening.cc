#include "internal/git/ssh_opening.h"

#include "internal/base/strings.h"
#include "internal/crypto/ssh_wire.h"
#include "internal/git/packet.h"

namespace flux::git {
namespace {

constexpr std::string_view kKeyExchangeInit = "\x14";
constexpr size_t kCookieBytes = 16;
constexpr size_t kMaxNoticeBytes = 200;

std::vector<std::string> NameList(crypto::SshReader& reader) {
  std::vector<std::string> names;
  for (const std::string_view name : Split(reader.String(), ',')) {
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

}  // namespace

bool SshOpening::IsTurnedAway() const {
  return !speaks_ssh &&
         (notice.contains("Not allowed at this time") || notice.contains("Exceeded MaxStartups"));
}

SshOpening ParseSshOpening(std::string_view bytes) {
  SshOpening opening;
  std::string notice;
  while (const auto line = Cut(bytes, "\n")) {
    bytes = line->second;
    opening.speaks_ssh = line->first.starts_with("SSH-");
    if (opening.speaks_ssh) break;
    notice.append(line->first).append(" ");
  }
  opening.notice = ServerWords(notice.substr(0, kMaxNoticeBytes));
  crypto::SshReader packet(crypto::SshReader(bytes).String());
  packet.Bytes(1);  // the length of the padding
  if (!opening.speaks_ssh || packet.Bytes(1) != kKeyExchangeInit) return opening;
  packet.Bytes(kCookieBytes);
  opening.key_exchanges = NameList(packet);
  opening.host_key_algorithms = NameList(packet);
  opening.ciphers = NameList(packet);
  packet.String();  // the ciphers for the other direction
  opening.macs = NameList(packet);
  return opening;
}

}  // namespace flux::git
