#include "internal/git/packet.h"

#include <charconv>

#include "internal/base/strings.h"

namespace flux::git {
namespace {

constexpr size_t kHeaderBytes = 4;
constexpr size_t kMaxWordBytes = 2000;

}  // namespace

std::string PacketLine(std::string_view line) {
  return fmt::format("{:04x}{}\n", kHeaderBytes + line.size() + 1, line);
}

Status PacketReader::Feed(std::string_view bytes) {
  if (done_) return {};
  pending_.append(bytes);
  std::string_view rest = pending_;
  while (!done_ && rest.size() >= kHeaderBytes) {
    size_t size = 0;
    const char* header_end = rest.begin() + kHeaderBytes;
    if (std::from_chars(rest.begin(), header_end, size, 16).ptr != header_end) {
      return Fail(ErrorCode::kFailed,
                  "the reply is not in Git's protocol, and may be a web page or a sign-in page. "
                  "Check the address and the credentials");
    }
    if (size > rest.size()) break;
    const size_t length = std::max(size, kHeaderBytes);
    Packet packet{.flush = size == 0, .data = rest.substr(kHeaderBytes, length - kHeaderBytes)};
    rest.remove_prefix(length);
    if (ConsumePrefix(packet.data, "ERR ")) {
      server_error_ = ServerWords(packet.data);
      return Fail(packet.data.contains("not our ref") ? ErrorCode::kNotFound : ErrorCode::kFailed,
                  "the server said: {}", server_error_);
    }
    if (packet.flush || !packet.data.empty()) done_ = TRY(handler_(packet));
  }
  pending_.erase(0, pending_.size() - rest.size());
  return {};
}

std::string ServerWords(std::string_view text) {
  std::string words;
  bool in_escape = false;
  for (const char c : text.substr(0, kMaxWordBytes)) {
    if (in_escape || c == '\x1b') {
      in_escape = c == '[' || c < '@';
    } else if (static_cast<unsigned char>(c) > ' ' && c != '\x7f') {
      words += c;
    } else if (!words.ends_with(' ')) {
      words += ' ';
    }
  }
  return std::string(Trim(words));
}

void CollectWords(std::string& words, std::string_view more) {
  if (words.size() < kMaxWordBytes) words.append(more);
}

}  // namespace flux::git
