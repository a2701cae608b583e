#include "selection/basket.hpp"

#include <TBasket.h>
#include <TBranch.h>
#include <TFile.h>

#include <algorithm>
#include <optional>

#include "event/errors.hpp"
#include "selection/big_endian.hpp"
#include "selection/root_messages.hpp"

#ifdef FOURTOP_LIBDEFLATE
#include <libdeflate.h>
#endif

namespace fourtop {
namespace {

using Data = std::optional<std::span<const char>>;

thread_local std::vector<char> unpacked;

/// `offset_of` counts from the start of the key, and is null if all entries are of one size.
template <class OffsetOf>
void fill_starts(int n_entries, int n_bytes, int key_size, const OffsetOf* offset_of,
                 std::vector<std::int32_t>& starts) {
  starts.resize(n_entries + 1);
  for (int i = 0; i < n_entries; ++i) {
    starts[i] = offset_of ? (*offset_of)(i)-key_size : i * (n_bytes / n_entries);
  }
  starts.back() = n_bytes;
}

Data read_with_root(TBranch& branch, int index, std::vector<std::int32_t>& starts) {
  TBasket* basket = branch.GetBasket(index);
  if (!basket || !basket->GetBufferRef()) return {};
  const int key_size = basket->GetKeylen(), last = basket->GetLast();
  if (last < key_size || last > basket->GetBufferRef()->BufferSize()) return {};
  const char* buffer = basket->GetBufferRef()->Buffer();
  unpacked.assign(buffer + key_size, buffer + last);
  const Int_t* offsets = basket->GetEntryOffset();
  const auto offset_of = [=](int i) { return offsets[i]; };
  fill_starts(basket->GetNevBuf(), last - key_size, key_size, offsets ? &offset_of : nullptr,
              starts);
  branch.DropBaskets("all");
  return unpacked;
}

#ifdef FOURTOP_LIBDEFLATE
/// Delphes compresses with zlib, which takes half of a selection's time; libdeflate is nearly twice
/// as fast. This takes a basket in one zlib block, and leaves any other, or a damaged one, to ROOT.
/// The layout is that of TKey::Streamer and TBasket::Streamer.
Data read_with_libdeflate(TBranch& branch, int index, std::vector<std::int32_t>& starts) {
  constexpr int kUnpackedSizeAt = 6, kKeySizeAt = 14, kShortestKey = 48, kBlockHeader = 9;
  constexpr int kEntriesFromEnd = 9, kLastFromEnd = 5, kLargestBlock = 0xffffff;
  thread_local std::vector<char> packed;
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>
      inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);

  const int size = branch.GetBasketBytes()[index];
  if (!inflater ||
      branch.GetCompressionAlgorithm() > ROOT::RCompressionSetting::EAlgorithm::kZLIB ||
      branch.GetIOFeatures().Test(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap) ||
      index == branch.GetWriteBasket() || size < kShortestKey || size > kLargestBlock) {
    return {};
  }
  packed.resize(size);
  if (branch.GetFile()->ReadBuffer(packed.data(), branch.GetBasketSeek(index), size)) return {};
  const int unpacked_size = from_big_endian<Int_t>(&packed[kUnpackedSizeAt]);
  const int key_size = from_big_endian<Short_t>(&packed[kKeySizeAt]);
  const int stream = key_size + kBlockHeader;
  if (key_size < kShortestKey || stream >= size || unpacked_size < 0 ||
      unpacked_size > kLargestBlock) {
    return {};
  }
  const auto* block = reinterpret_cast<const unsigned char*>(&packed[key_size]);
  if (block[0] != 'Z' || block[1] != 'L' ||
      (block[3] | block[4] << 8 | block[5] << 16) != size - stream)
    return {};
  unpacked.resize(unpacked_size);
  if (libdeflate_zlib_decompress(inflater.get(), &packed[stream], size - stream, unpacked.data(),
                                 unpacked_size, nullptr) != LIBDEFLATE_SUCCESS) {
    return {};
  }

  // After the numbers, unless entries are of one size, come a count and the entries' offsets.
  const std::int64_t n_entries = from_big_endian<Int_t>(&packed[key_size - kEntriesFromEnd]);
  const std::int64_t n_bytes =
      from_big_endian<UInt_t>(&packed[key_size - kLastFromEnd]) - std::int64_t{key_size};
  const bool has_offsets = branch.GetEntryOffsetLen() > 0;
  const std::int64_t needed = n_bytes + (has_offsets ? 4 * (n_entries + 1) : 0);
  if (n_entries <= 0 || n_entries > unpacked_size || n_bytes < 0 || needed > unpacked_size)
    return {};
  const char* offsets = unpacked.data() + n_bytes;
  const auto offset_of = [=](int i) { return from_big_endian<Int_t>(offsets + 4 * (i + 1)); };
  fill_starts(n_entries, n_bytes, key_size, has_offsets ? &offset_of : nullptr, starts);
  return std::span(unpacked).first(n_bytes);
}
#else
Data read_with_libdeflate(TBranch&, int, std::vector<std::int32_t>&) { return {}; }
#endif

}  // namespace

Basket read_basket(TBranch& branch, std::int64_t entry, std::vector<std::int32_t>& starts) {
  const HeldRootMessages messages;
  const std::span firsts(branch.GetBasketEntry(), branch.GetWriteBasket() + 1);
  const auto next = std::ranges::upper_bound(firsts, entry);
  const int index = static_cast<int>(next - firsts.begin()) - 1;
  Data data;
  if (index >= 0) data = read_with_libdeflate(branch, index, starts);
  if (index >= 0 && !data) data = read_with_root(branch, index, starts);
  const std::int64_t end = next == firsts.end() ? branch.GetEntries() : *next;
  if (!data || !messages.first_error().empty() || entry >= end ||
      std::ssize(starts) - 1 != end - firsts[index] || starts.front() != 0 ||
      !std::ranges::is_sorted(starts)) {
    throw DataError(std::string("branch ") + branch.GetName() +
                    " cannot be read, so the file is damaged; copy it again");
  }
  return {firsts[index], *data};
}

}  // namespace fourtop
