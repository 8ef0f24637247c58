// Private to this module.
#pragma once

#include <curl/curl.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "internal/base/c_handle.h"
#include "internal/base/context.h"

namespace flux::http {

// A set of connections that are kept alive, and the transfers that are using them. Safe to share
// between threads.
//
// libcurl lets only one thread at a time work on a set. So one of the threads in Run() drives every
// transfer until its own has ended, and then wakes another to take over. A transfer's callbacks may
// therefore run on any of those threads.
class Connections {
 public:
  // Returns how long the transfer may be left alone, or an error that ends it.
  using Supervise = std::function<Result<Duration>()>;

  Connections();

  // Carries out a transfer. A request on `stop` brings the next call of `supervise` forward.
  Result<CURLcode> Run(CURL* easy, const std::stop_token& stop, const Supervise& supervise);

 private:
  struct Job {
    CURL* easy;
    const Supervise& supervise;
    std::optional<Result<CURLcode>> outcome;
    std::condition_variable woken;
  };

  void DriveUntilEnd(const Job& own);
  void StartArrivals();
  void Advance();
  Duration SuperviseAll();
  void End(Job& job, Result<CURLcode> outcome);

  const CHandle<CURLM, curl_multi_cleanup> multi_;
  std::vector<Job*> running_;  // only the driver uses it

  std::mutex mutex_;  // guards these two, and the writing of each job's outcome
  std::vector<Job*> arrivals_;
  bool has_driver_ = false;
};

}  // namespace flux::http
