#include "internal/git/host_key_probe.h"

#include <tuple>
#include <utility>

namespace flux::git {
namespace {

// Terraform gives a provider two seconds to exit.
constexpr std::chrono::milliseconds kSignInGrace(500);
constexpr std::chrono::milliseconds kContextCheck(100);

}  // namespace

HostKeyProbe::HostKeyProbe(SshRoute route, std::string user, std::optional<SshIdentity> identity) {
  ended_ = std::async(std::launch::async, [this, route = std::move(route), user = std::move(user),
                                           identity = std::move(identity)] {
    const Context context(stop_.get_token());
    const Handshake handshake = ShakeHands(context, route);
    Sighting sighting{.opening = handshake.opening};
    sighting.key = [&]() -> Result<crypto::SshPublicKey> {
      return TRY(handshake.session)->host_key();
    }();
    promised_.set_value(std::move(sighting));
    if (handshake.session && identity)
      std::ignore = (*handshake.session)->Authenticate(context, user, *identity);
  });
}

HostKeyProbe::~HostKeyProbe() {
  ended_.wait_for(kSignInGrace);
  stop_.request_stop();
}

Result<HostKeyProbe::Sighting> HostKeyProbe::Await(const Context& context) const {
  while (sighting_.wait_for(kContextCheck) != std::future_status::ready)
    TRY(While("waiting for the SSH server", context.Check()));
  return sighting_.get();
}

}  // namespace flux::git
