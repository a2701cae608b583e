// Baskets on disk are unpacked here, since ROOT trusts their headers and crashes on a damaged one.
// The layout is that of TKey::Streamer, TBasket::Streamer and TBasket::WriteBuffer.
#include "selection/basket.hpp"

#include <RZip.h>
#include <TBasket.h>
#include <TBranch.h>
#include <TFile.h>
#include <TLeaf.h>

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

constexpr int kBlockHeader = 9;

thread_local std::vector<char> packed, unpacked;

bool unpack_block(std::span<char> block, std::span<char> target) {
#ifdef FOURTOP_LIBDEFLATE
  // Delphes compresses with zlib, which takes half of a selection's time. This is twice as fast.
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>
      inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (inflater && block[0] == 'Z' && block[1] == 'L') {
    const auto stream = block.subspan(kBlockHeader);
    return libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), target.data(),
                                      target.size(), nullptr) == LIBDEFLATE_SUCCESS;
  }
#endif
  int size = block.size(), room = target.size(), made = 0;
  R__unzip(&size, reinterpret_cast<unsigned char*>(block.data()), &room,
           reinterpret_cast<unsigned char*>(target.data()), &made);
  return made == std::ssize(target);
}

/// What follows a key, which says that it unpacks to `size` bytes.
Data unpack(std::span<char> blocks, std::int64_t size) {
  if (size == std::ssize(blocks)) return blocks;
  std::int64_t done = 0;
  while (done < size) {
    if (blocks.size() < kBlockHeader) return {};
    const auto size_at = [&](int place) {
      const auto* bytes = reinterpret_cast<const unsigned char*>(&blocks[place]);
      return bytes[0] | bytes[1] << 8 | bytes[2] << 16;
    };
    const int taken = kBlockHeader + size_at(3), made = size_at(6);
    if (taken > std::ssize(blocks) || made == 0 || made > size - done) return {};
    unpacked.resize(done + made);
    if (!unpack_block(blocks.first(taken), std::span(unpacked).subspan(done))) return {};
    blocks = blocks.subspan(taken);
    done += made;
  }
  return done == size ? Data(std::span(unpacked).first(size)) : Data();
}

/// After the numbers may come a count, and then where each entry starts, from the key's start.
bool read_starts(std::span<const char> table, std::int64_t n_entries, int key_size,
                 std::vector<std::int32_t>& starts) {
  if (table.empty()) return true;
  if (std::ssize(table) < 4 * (n_entries + 1)) return false;
  starts.resize(n_entries);
  const bool holds_sizes = from_big_endian<Int_t>(&table[4]) == 0;  // with kGenerateOffsetMap
  for (std::int64_t i = 0; i < n_entries; ++i) {
    const auto value = from_big_endian<UInt_t>(&table[4 * (i + 1)]);
    starts[i] = holds_sizes ? value + (i ? starts[i - 1] : 0) : value - key_size;
  }
  return true;
}

Data read_from_disk(TBranch& branch, int index, std::int64_t n_entries,
                    std::vector<std::int32_t>& starts) {
  constexpr int kUnpackedSizeAt = 6, kKeySizeAt = 14, kShortestKey = 48;
  constexpr int kEntriesFromEnd = 9, kLastFromEnd = 5;
  TFile* file = branch.GetFile();
  const int size = branch.GetBasketBytes()[index];
  if (!file || size < kShortestKey || size > file->GetEND()) return {};
  packed.resize(size);
  if (file->ReadBuffer(packed.data(), branch.GetBasketSeek(index), size)) return {};
  const int key_size = from_big_endian<Short_t>(&packed[kKeySizeAt]);
  if (key_size < kShortestKey || key_size > size ||
      from_big_endian<Int_t>(&packed[key_size - kEntriesFromEnd]) != n_entries) {
    return {};
  }
  const std::int64_t n_bytes =
      from_big_endian<UInt_t>(&packed[key_size - kLastFromEnd]) - std::int64_t{key_size};
  const Data whole = unpack(std::span(packed).subspan(key_size),
                            from_big_endian<UInt_t>(&packed[kUnpackedSizeAt]));
  if (!whole || n_bytes < 0 || n_bytes > std::ssize(*whole) ||
      !read_starts(whole->subspan(n_bytes), n_entries, key_size, starts)) {
    return {};
  }
  return whole->first(n_bytes);
}

/// The last basket of a tree that was not flushed is stored within the tree.
Data read_from_tree(TBranch& branch, int index, std::int64_t n_entries,
                    std::vector<std::int32_t>& starts) {
  TBasket* basket = branch.GetBasket(index);
  if (!basket || !basket->GetBufferRef() || basket->GetNevBuf() != n_entries) return {};
  const int key_size = basket->GetKeylen(), last = basket->GetLast();
  if (last < key_size || last > basket->GetBufferRef()->BufferSize()) return {};
  // ROOT gets the offsets wrong where it makes them from the counter, so the caller does that.
  const bool is_counted = static_cast<TLeaf*>(branch.GetListOfLeaves()->First())->GetLeafCount();
  if (const Int_t* offsets = is_counted ? nullptr : basket->GetEntryOffset()) {
    for (std::int64_t i = 0; i < n_entries; ++i) starts.push_back(offsets[i] - key_size);
  }
  return std::span(basket->GetBufferRef()->Buffer() + key_size, last - key_size);
}

}  // namespace

void refuse_damaged(const TBranch& branch) {
  throw DataError(std::string("branch ") + branch.GetName() +
                  " cannot be read, so the file is damaged; copy it again");
}

Basket read_basket(TBranch& branch, std::int64_t entry, std::vector<std::int32_t>& starts) {
  const HeldRootMessages messages;
  const std::span firsts(branch.GetBasketEntry(), branch.GetWriteBasket() + 1);
  const auto next = std::ranges::upper_bound(firsts, entry);
  const std::int64_t end = next == firsts.end() ? branch.GetEntries() : *next;
  if (next == firsts.begin() || entry >= end) refuse_damaged(branch);
  const int index = static_cast<int>(next - firsts.begin()) - 1;
  const auto read = next == firsts.end() ? read_from_tree : read_from_disk;
  starts.clear();
  const Data data = read(branch, index, end - firsts[index], starts);
  if (!data || !messages.first_error().empty()) refuse_damaged(branch);
  if (!starts.empty()) {
    starts.push_back(data->size());
    if (starts.front() != 0 || !std::ranges::is_sorted(starts)) refuse_damaged(branch);
  }
  return {firsts[index], end, *data};
}

}  // namespace fourtop
