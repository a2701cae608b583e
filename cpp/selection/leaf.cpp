#include "selection/leaf.hpp"

#include <TBranchElement.h>
#include <TLeaf.h>

#include <string>

#include "event/errors.hpp"
#include "selection/basket.hpp"
#include "selection/big_endian.hpp"

namespace fourtop {
namespace {

/// Also turns `starts` from bytes into numbers of values.
template <class Stored, class T>
void decode(std::span<const char> bytes, std::vector<T>& values, std::span<std::int32_t> starts) {
  constexpr int kSize = sizeof(Stored);
  values.resize(bytes.size() / kSize);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<T>(from_big_endian<Stored>(&bytes[i * kSize]));
  }
  for (std::int32_t& start : starts) start /= kSize;
}

// Only these hold bare numbers; the baskets of any other branch have headers among them.
bool is_flat(TBranch& branch) {
  const auto* element = dynamic_cast<TBranchElement*>(&branch);
  if (element) {
    const int type = element->GetType();
    return type == TBranchElement::kClonesMemberNode || type == TBranchElement::kClonesNode;
  }
  return branch.IsA() == TBranch::Class() && branch.GetNleaves() == 1;
}

}  // namespace

template <class T>
Leaf<T>::Leaf(TBranch* branch) : branch_(branch) {
  if (!branch) return;
  const auto* leaf = static_cast<TLeaf*>(branch->GetListOfLeaves()->First());
  const std::string type = leaf ? leaf->GetTypeName() : "nothing";
  const auto accept = [&]<class Stored>(const char* name, Stored) {
    if (type != name) return;
    decode_ = decode<Stored, T>;
    is_stored_as_real_ = std::is_floating_point_v<Stored>;
  };
  accept("Float_t", Float_t{});
  accept("Double_t", Double_t{});
  accept("Int_t", Int_t{});
  accept("UInt_t", UInt_t{});
  accept("Long64_t", Long64_t{});
  accept("Short_t", Short_t{});
  accept("UShort_t", UShort_t{});
  accept("Char_t", std::int8_t{});
  accept("UChar_t", UChar_t{});
  accept("Bool_t", UChar_t{});
  if (!decode_ || !is_flat(*branch)) {
    throw DataError(std::string("branch ") + branch->GetName() + " holds " + type +
                    ", not plain numbers as Delphes and NanoAOD have them");
  }
}

template <class T>
void Leaf<T>::load_basket(std::int64_t entry) {
  first_ = end_ = 0;
  const Basket basket = read_basket(*branch_, entry, starts_);
  decode_(basket.data, values_, starts_);
  if (starts_.empty()) count_starts(basket.first_entry, basket.end_entry);
  first_ = basket.first_entry;
  end_ = basket.end_entry;
}

/// Entries of one size need no offsets, and kGenerateOffsetMap leaves them to the counter's branch.
template <class T>
void Leaf<T>::count_starts(std::int64_t first, std::int64_t end) {
  const auto* leaf = static_cast<TLeaf*>(branch_->GetListOfLeaves()->First());
  if (!counter_ && leaf->GetLeafCount()) {
    counter_ = std::make_unique<Leaf<std::int32_t>>(leaf->GetLeafCount()->GetBranch());
  }
  std::int64_t total = 0;
  starts_.assign(1, 0);
  for (std::int64_t entry = first; entry < end; ++entry) {
    const auto count = counter_ ? counter_->at(entry) : std::span<const std::int32_t>();
    const std::int64_t size = std::int64_t{leaf->GetLenStatic()} * (count.empty() ? 1 : count[0]);
    if (size < 0 || size > std::ssize(values_) - total) refuse_damaged(*branch_);
    starts_.push_back(total += size);
  }
  if (total != std::ssize(values_)) refuse_damaged(*branch_);
}

template class Leaf<float>;
template class Leaf<std::int32_t>;

}  // namespace fourtop
