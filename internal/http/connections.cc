#include "internal/http/connections.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace flux::http {
namespace {

// A server without HTTP/2 needs a connection for each concurrent request, and by default libcurl
// would close most of them between two rounds of requests.
constexpr long kMostIdleConnections = 64;

}  // namespace

Connections::Connections() : multi_(curl_multi_init()) {
  curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, kMostIdleConnections);
}

Result<CURLcode> Connections::Run(CURL* easy, const std::stop_token& stop,
                                  const Supervise& supervise) {
  const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_.get()); });
  Job job{easy, supervise};
  std::unique_lock lock(mutex_);
  arrivals_.push_back(&job);
  if (has_driver_) curl_multi_wakeup(multi_.get());
  job.woken.wait(lock, [&] { return job.outcome || !has_driver_; });
  if (!job.outcome) {
    has_driver_ = true;
    lock.unlock();
    DriveUntilEnd(job);
    lock.lock();
    has_driver_ = false;
    const std::vector<Job*>& waiting = running_.empty() ? arrivals_ : running_;
    if (!waiting.empty()) waiting.back()->woken.notify_one();
  }
  return *std::move(job.outcome);
}

void Connections::DriveUntilEnd(const Job& own) {
  while (true) {
    StartArrivals();
    Advance();
    const auto pause = std::chrono::ceil<std::chrono::milliseconds>(SuperviseAll());
    if (own.outcome) return;
    curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(pause.count()), nullptr);
  }
}

void Connections::StartArrivals() {
  const std::scoped_lock lock(mutex_);
  for (Job* job : std::exchange(arrivals_, {})) {
    curl_multi_add_handle(multi_.get(), job->easy);
    running_.push_back(job);
  }
}

void Connections::Advance() {
  int count = 0;
  if (const CURLMcode code = curl_multi_perform(multi_.get(), &count); code != CURLM_OK) {
    while (!running_.empty()) {
      End(*running_.back(),
          Fail(ErrorCode::kFailed, "libcurl failed: {}", curl_multi_strerror(code)));
    }
  }
  while (const CURLMsg* done = curl_multi_info_read(multi_.get(), &count)) {
    End(**std::ranges::find(running_, done->easy_handle, &Job::easy), done->data.result);
  }
}

Duration Connections::SuperviseAll() {
  Duration pause = std::chrono::seconds(1);
  for (Job* job : std::vector(running_)) {
    if (const Result<Duration> patience = job->supervise()) {
      pause = std::min(pause, *patience);
    } else {
      End(*job, std::unexpected(patience.error()));
    }
  }
  return pause;
}

// The job's own thread may destroy it as soon as the lock is released.
void Connections::End(Job& job, Result<CURLcode> outcome) {
  curl_multi_remove_handle(multi_.get(), job.easy);
  std::erase(running_, &job);
  const std::scoped_lock lock(mutex_);
  job.outcome = std::move(outcome);
  job.woken.notify_one();
}

}  // namespace flux::http
