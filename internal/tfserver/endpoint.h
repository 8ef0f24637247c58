#pragma once

#include <string>
#include <utility>
#include <vector>

#include "internal/base/result.h"

namespace flux::tfserver {

// Where Terraform connects, in the words of Go's net.Dial().
struct Endpoint {
  std::string network;  // "unix" or "tcp"
  std::string address;
};

// The places where the plugin may listen. That is a Unix socket, in a new directory that only this
// user can enter, and both are removed with the object. A system without those gets loopback ports.
class Endpoints {
 public:
  // The socket is under $TMPDIR if it can be there, and otherwise under /tmp.
  static Result<Endpoints> Create();

  Endpoints(Endpoints&& other) noexcept : directory_(std::exchange(other.directory_, "")) {}
  ~Endpoints();

  // To be tried in order, since a port may be taken.
  std::vector<Endpoint> Candidates() const;

 private:
  explicit Endpoints(std::string directory) : directory_(std::move(directory)) {}

  std::string directory_;  // empty for ports
};

}  // namespace flux::tfserver
