// Runs a warp as 32 fibres that take turns: each goes on until its next exchange.
#include <ucontext.h>

#include <array>
#include <functional>
#include <memory>

#include "conv/cuda/dispatch.hpp"

namespace fourtop::conv::cuda {
namespace {

using on_host::kWarp;

class Warp {
 public:
  void run(std::function<void(int)> body, bool reversed) {
    body_ = std::move(body);
    active = this;
    for (Lane& lane : lanes_) {
      getcontext(&lane.context);
      lane.context.uc_stack = {lane.stack.data(), 0, lane.stack.size()};
      lane.context.uc_link = &scheduler_;
      makecontext(&lane.context, [] { active->start(); }, 0);
    }
    for (finished_ = 0; finished_ == 0; ++round_) {
      for (int i = 0; i < kWarp; ++i) {
        current_ = reversed ? kWarp - 1 - i : i;
        swapcontext(&scheduler_, &lanes_[current_].context);
      }
    }
    if (finished_ < kWarp) throw std::logic_error("some lanes left a kernel while others waited");
  }

  double exchange(double value, int mask) {
    // Two sets, since a lane offers its next value before the later lanes have read this one.
    auto& offers = offers_[round_ % 2];
    offers[current_] = value;
    swapcontext(&lanes_[current_].context, &scheduler_);
    return offers[current_ ^ mask];
  }

  static thread_local Warp* active;

 private:
  struct Lane {
    ucontext_t context;
    std::array<char, 64 * 1024> stack;
  };

  void start() {
    body_(current_);
    ++finished_;
  }

  std::function<void(int)> body_;
  ucontext_t scheduler_;
  std::array<Lane, kWarp> lanes_;
  std::array<std::array<double, kWarp>, 2> offers_;
  unsigned round_ = 0;
  int current_ = 0, finished_ = 0;
};

thread_local Warp* Warp::active = nullptr;

}  // namespace

double on_host::exchange(double value, int mask) { return Warp::active->exchange(value, mask); }

void launch_on_host(const Launch& launch) {
  const std::unique_ptr<Warp> warp(new Warp);
  on_host::dispatch(launch, [&](const auto& kernel) {
    // Lanes go in both orders, so that one which reads another's write too early gives a wrong
    // result.
    for (std::int64_t i = 0; i < kernel.warps(); ++i) {
      warp->run([&](int lane) { kernel(i, lane); }, i % 2);
    }
  });
}

}  // namespace fourtop::conv::cuda
