#include "internal/kube/credentials.h"

#include "internal/base/local_files.h"
#include "internal/http/conventions.h"

namespace flux::kube {
namespace {

constexpr size_t kMaxTokenFileBytes = size_t{1} << 20;
constexpr std::chrono::milliseconds kWakeInterval{50};
constexpr std::chrono::milliseconds kTimeToLearnCause{300};

}  // namespace

Credentials::Credentials(Connection connection, std::shared_ptr<http::Client> http)
    : connection_(std::move(connection)), lease_{{connection_.authorization, std::move(http)}} {
  Reject(lease_.login);  // a plugin or a token file has yet to be consulted
}

Result<Login> Credentials::Current(const Context& context) {
  std::unique_lock lock(mutex_);
  if (renewing_) {
    while (renewing_) {
      // The renewing thread usually has the same deadline, and its error quotes the plugin.
      const Status live = While("waiting for the cluster's credentials", context.Check());
      if (!renewed_.wait_for(lock, live ? kWakeInterval : kTimeToLearnCause,
                             [&] { return !renewing_; }))
        TRY(live);
    }
    // A plugin that hangs should cost one timeout, and not one for each thread.
    if (FailedWith(last_renewal_, ErrorCode::kUnauthenticated) || !context.Check())
      TRY(last_renewal_);
  }
  if (context.clock().WallNow() < lease_.expiry) return lease_.login;

  renewing_ = true;
  const Lease old = lease_;
  lock.unlock();
  Result<Lease> lease = connection_.exec ? RerunPlugin(context, old) : RereadToken(context, old);
  lock.lock();
  renewing_ = false;
  renewed_.notify_all();
  last_renewal_ = lease ? Status() : std::unexpected(lease.error());
  lease_ = TRY(std::move(lease));
  ++lease_.login.serial;
  return lease_.login;
}

bool Credentials::Reject(const Login& login) {
  if (!connection_.exec && connection_.token_file.empty()) return false;
  const std::scoped_lock lock(mutex_);
  if (login.serial == lease_.login.serial) lease_.expiry = WallTime::min();
  return true;
}

Result<Credentials::Lease> Credentials::RereadToken(const Context& context, Lease lease) const {
  const Result<std::string> text = ReadLocalFile(connection_.token_file, kMaxTokenFileBytes);
  const Secret bearer = http::BearerAuthorization(text.value_or(""));
  if (!bearer.empty()) lease.login.authorization = bearer;
  // The last token stays in use while the file is being replaced.
  if (lease.login.authorization.empty()) {
    return Fail(ErrorCode::kUnauthenticated,
                "cannot get the cluster's token from its token file: {}",
                text ? connection_.token_file + " is empty" : text.error().message);
  }
  lease.expiry = context.clock().WallNow() + std::chrono::minutes(1);
  return lease;
}

Result<Credentials::Lease> Credentials::RerunPlugin(const Context& context, Lease lease) const {
  const ExecCredential credential = TRY(RunExecPlugin(context, *connection_.exec));
  lease.login.authorization = http::BearerAuthorization(credential.token.Reveal());
  lease.expiry = credential.expiry.value_or(WallTime::max());
  if (credential.certificate_pem != lease.certificate_pem) {
    // Open connections would go on presenting the old certificate.
    http::ClientOptions transport = connection_.transport;
    transport.client_certificate_pem = lease.certificate_pem = credential.certificate_pem;
    transport.client_key_pem = credential.key_pem;
    lease.login.http =
        TRY(While("using the credential plugin's client certificate", http::NewClient(transport)));
  }
  return lease;
}

}  // namespace flux::kube
