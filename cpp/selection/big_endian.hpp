#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace fourtop {

/// Unlike ROOT's frombuf, this is defined for an address that is not aligned.
template <class T>
T from_big_endian(const char* bytes) {
  static_assert(std::endian::native == std::endian::little && sizeof(T) <= 8);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, sizeof(T));
  bits = __builtin_bswap64(bits) >> (64 - 8 * sizeof(T));
  T value;
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace fourtop
