#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace fourtop {

/// Adds finite floats without rounding, so the sum does not depend on threads or file order.
/// Each exponent has its own integer counter, which is good for 2^39 terms.
class ExactSum {
 public:
  void add(float term) {
    const auto bits = std::bit_cast<std::uint32_t>(term);
    const std::uint32_t exponent = bits >> 23 & 0xff;
    const std::int64_t mantissa = (bits & 0x7fffff) | (exponent ? 0x800000 : 0);
    by_exponent_[exponent ? exponent : 1] += bits >> 31 ? -mantissa : mantissa;
  }

  void add(const ExactSum& other) {
    for (std::size_t i = 0; i < by_exponent_.size(); ++i) by_exponent_[i] += other.by_exponent_[i];
  }

  /// The sum is that of counters()[i] × 2^(i − 150).
  const std::array<std::int64_t, 256>& counters() const { return by_exponent_; }

 private:
  std::array<std::int64_t, 256> by_exponent_{};
};

}  // namespace fourtop
