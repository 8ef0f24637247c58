#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>

#include "internal/tf/provider.h"

namespace flux::tfserver {

// Sends one message of a response. Safe to call from any thread while the call lasts.
using Send = std::function<void(const std::string& message)>;

// The gRPC service tfplugin6.Provider, as encoded messages in and out. Safe to share between
// threads.
class Service {
 public:
  explicit Service(tf::Provider& provider) : provider_(provider) {}

  // `method` is gRPC's path: "/tfplugin6.Provider/ReadResource". Fails, having sent nothing, with
  // kNotFound for a method that is not served or kInvalid for a malformed request. The provider's
  // own failures and exceptions are diagnostics in the response.
  Status Handle(std::string_view method, const std::string& request, const Send& send);

  // Cancels the calls that are running, and those still on their way, until the provider is
  // configured for another run.
  void Stop();

 private:
  Context NewContext(bool starts_run);

  tf::Provider& provider_;
  std::mutex mutex_;
  std::stop_source stop_;
};

}  // namespace flux::tfserver
