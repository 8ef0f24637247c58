// What an SSH server sends in the clear, before keys are exchanged (RFC 4253, sections 4.2 and
// 7.1). libssh2 reads the same bytes, but does not tell what they said.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flux::git {

struct SshOpening {
  std::string notice;  // any text before the version line, fit to show
  bool speaks_ssh = false;
  // The algorithms on offer. Empty if the bytes end before them.
  std::vector<std::string> key_exchanges;
  std::vector<std::string> host_key_algorithms;
  std::vector<std::string> ciphers;
  std::vector<std::string> macs;

  // Whether OpenSSH turned the connection away for now, under MaxStartups or PerSourcePenalties.
  bool IsTurnedAway() const;
};

SshOpening ParseSshOpening(std::string_view bytes);

}  // namespace flux::git
