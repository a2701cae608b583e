#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace fourtop::conv::cpu {

/// Uninitialised memory on a cache-line boundary, which only grows.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { reserve(size); }

  /// Growing loses the contents.
  T* reserve(std::size_t size) {
    if (size > capacity_) {
      data_.reset(static_cast<T*>(::operator new(size * sizeof(T), kCacheLine)));
      capacity_ = size;
    }
    return data();
  }

  T* data() const { return data_.get(); }

 private:
  static constexpr std::align_val_t kCacheLine{64};
  struct Free {
    void operator()(T* data) const { ::operator delete(data, kCacheLine); }
  };

  std::unique_ptr<T, Free> data_;
  std::size_t capacity_ = 0;
};

}  // namespace fourtop::conv::cpu
