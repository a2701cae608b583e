#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

class TBranch;

namespace fourtop {

/// Reads one numeric leaf of a split collection as T, a whole basket at a time.
///
/// TTreeReader would read every leaf of the collection to get at one.
template <class T>
class Leaf {
 public:
  /// A null branch is an optional leaf that the file lacks: it is empty in every entry.
  explicit Leaf(TBranch* branch);

  /// The values in one entry, valid until the next call. Throws DataError if it is damaged.
  std::span<const T> at(std::int64_t entry) {
    if (entry < first_ || entry >= end_) {
      if (!branch_) return {};
      load_basket(entry);
    }
    const auto* start = &starts_[entry - first_];
    return {values_.data() + start[0], values_.data() + start[1]};
  }

  bool exists() const { return branch_ != nullptr; }
  bool is_stored_as_real() const { return is_stored_as_real_; }

 private:
  void load_basket(std::int64_t entry);
  void count_starts(std::int64_t first, std::int64_t end);

  TBranch* branch_;
  bool is_stored_as_real_ = false;
  void (*decode_)(std::span<const char>, std::vector<T>&, std::span<std::int32_t>) = nullptr;
  std::int64_t first_ = 0, end_ = 0;
  std::vector<std::int32_t> starts_;
  std::vector<T> values_;
  std::unique_ptr<Leaf<std::int32_t>> counter_;  // made when a basket first needs it
};

extern template class Leaf<float>;
extern template class Leaf<std::int32_t>;

}  // namespace fourtop
