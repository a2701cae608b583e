#pragma once

#include <cstdint>

#include "conv/maths.hpp"

namespace fourtop::conv::cpu {

/// The memory that a thread will need next. The matrix products fetch it as they go, since they
/// leave the memory idle and the phases between them would wait for it.
class alignas(64) Lookahead {
 public:
  void clear() { count_ = current_ = 0; }

  /// Null `rows` are skipped.
  template <class T>
  void add(const T* rows, std::int64_t begin, std::int64_t end, std::int64_t stride) {
    if (!rows || count_ == kMaxRuns) return;
    runs_[count_++] = {reinterpret_cast<std::uintptr_t>(rows + begin * stride),
                       reinterpret_cast<std::uintptr_t>(rows + end * stride)};
  }

  /// Where the next `bytes` start, or zero. They may run past a buffer, as a prefetch may.
  FOURTOP_INLINE std::uintptr_t take(int bytes) {
    if (current_ == count_) return 0;
    Run& run = runs_[current_];
    const std::uintptr_t start = run.begin;
    run.begin += bytes;
    current_ += run.begin >= run.end;
    return start;
  }

 private:
  static constexpr int kMaxRuns = 12;
  struct Run {
    std::uintptr_t begin, end;
  };

  Run runs_[kMaxRuns];
  int count_ = 0, current_ = 0;
};

}  // namespace fourtop::conv::cpu
