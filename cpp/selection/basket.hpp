#pragma once

#include <cstdint>
#include <span>
#include <vector>

class TBranch;

namespace fourtop {

/// One basket of a branch of bare numbers, unpacked.
struct Basket {
  std::int64_t first_entry, end_entry;
  std::span<const char> data;  // big-endian, and valid until this thread reads another basket
};

/// Reads the basket that holds `entry`. `starts` gets the byte at which each of its entries starts,
/// and then the size of the data; or nothing, if the basket does not say.
Basket read_basket(TBranch& branch, std::int64_t entry, std::vector<std::int32_t>& starts);

/// Throws the DataError that `read_basket` does.
[[noreturn]] void refuse_damaged(const TBranch& branch);

}  // namespace fourtop
