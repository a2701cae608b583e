#include "selection/leaf.hpp"

#include <TBranchElement.h>
#include <TLeaf.h>

#include <algorithm>
#include <cmath>
#include <limits>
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
  if (element) return element->GetType() == TBranchElement::kClonesMemberNode;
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
  first_ = basket.first_entry;
  end_ = first_ + std::ssize(starts_) - 1;
  if constexpr (std::is_floating_point_v<T>) keep_finite_from(entry);
}

template <class T>
void Leaf<T>::keep_finite_from(std::int64_t entry) {
  const auto is_bad = [](T value) { return !(std::abs(value) <= std::numeric_limits<T>::max()); };
  int any = 0;  // no early exit, so that the loop is vectorised
  for (const T value : values_) any |= is_bad(value);
  if (!any) return;
  // Serve only the entries before the fault, so that it is reported with its own.
  starts_.erase(starts_.begin(), starts_.begin() + (entry - first_));
  const auto bad = std::find_if(values_.begin() + starts_[0], values_.end(), is_bad);
  first_ = entry;
  end_ = entry + (std::ranges::upper_bound(starts_, bad - values_.begin()) - starts_.begin()) - 1;
  if (end_ == entry)
    throw DataError(std::string(branch_->GetName()) + " holds a value that is not finite");
}

template class Leaf<float>;
template class Leaf<std::int32_t>;

}  // namespace fourtop
