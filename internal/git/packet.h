// The framing of Git's wire protocol: see gitprotocol-common(5).
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "internal/base/result.h"

namespace flux::git {

inline constexpr std::string_view kFlush = "0000";
inline constexpr std::string_view kDelimiter = "0001";

// `line` and a newline, after their length.
std::string PacketLine(std::string_view line);

struct Packet {
  bool flush = false;
  std::string_view data;

  // `data` without its newline.
  std::string_view line() const { return data.substr(0, data.size() - data.ends_with('\n')); }
};

// Takes a reply's packets in turn, and says whether that was the last.
using PacketHandler = std::function<Result<bool>(const Packet&)>;

// Cuts a stream into packets. It drops delimiters, and turns an ERR packet into an error.
class PacketReader {
 public:
  explicit PacketReader(PacketHandler handler) : handler_(std::move(handler)) {}

  // Ignores whatever follows the reply's last packet.
  Status Feed(std::string_view bytes);
  bool done() const { return done_; }
  // The text of the ERR packet that failed Feed(), if one did.
  const std::string& server_error() const { return server_error_; }

 private:
  PacketHandler handler_;
  std::string pending_;
  std::string server_error_;
  bool done_ = false;
};

// A server's own message, made fit to show: on one line, short, and with no terminal escapes.
std::string ServerWords(std::string_view text);
// Appends to such a message while it is short enough to show.
void CollectWords(std::string& words, std::string_view more);

}  // namespace flux::git
