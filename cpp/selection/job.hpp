#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>

namespace fourtop {

/// What the threads of an event loop share with whoever watches it.
///
/// A thread that fails reports here and the loop winds down, since RDataFrame would print its own
/// lines around an exception.
class Job {
 public:
  std::atomic<std::int64_t> entries_done = 0, entries_total = 0;

  bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

  /// Keeps the first failure only.
  void fail(std::exception_ptr error) {
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = error;
    stopped_ = true;
  }

  /// Runs `work` unless the job has stopped, and says whether it ran to its end.
  template <class Work>
  bool attempt(Work&& work) {
    if (stopped()) return false;
    try {
      work();
      return true;
    } catch (...) {
      fail(std::current_exception());
      return false;
    }
  }

  void rethrow_failure() {
    const std::lock_guard lock(mutex_);
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::exception_ptr error_;
};

}  // namespace fourtop
