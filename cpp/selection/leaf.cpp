#include "selection/leaf.hpp"

#include <Bytes.h>
#include <TBasket.h>
#include <TBranchElement.h>
#include <TLeaf.h>

#include <algorithm>
#include <string>

#include "event/errors.hpp"
#include "selection/root_messages.hpp"

namespace fourtop {
namespace {

template <class Stored, class T>
void decode(const char* bytes, std::span<T> values) {
  char* cursor = const_cast<char*>(bytes);
  for (T& value : values) {
    Stored stored;
    frombuf(cursor, &stored);
    value = static_cast<T>(stored);
  }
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
    stored_size_ = sizeof(Stored);
  };
  accept("Float_t", Float_t{});
  accept("Double_t", Double_t{});
  accept("Int_t", Int_t{});
  accept("UInt_t", UInt_t{});
  accept("Long64_t", Long64_t{});
  if (!decode_ || !is_flat(*branch)) {
    throw DataError(std::string("branch ") + branch->GetName() + " holds " + type +
                    ", not the plain numbers that Delphes writes");
  }
}

template <class T>
void Leaf<T>::load_basket(std::int64_t entry) {
  const HeldRootMessages messages;
  const auto damaged = [&] {
    return DataError(std::string("branch ") + branch_->GetName() +
                     " cannot be read, so the file is damaged; copy it again");
  };
  const Long64_t* firsts = branch_->GetBasketEntry();
  const int last = branch_->GetWriteBasket();
  const int index =
      static_cast<int>(std::upper_bound(firsts, firsts + last + 1, entry) - firsts) - 1;
  TBasket* basket = index < 0 ? nullptr : branch_->GetBasket(index);
  if (!basket || !basket->GetBufferRef() || !messages.first_error().empty()) throw damaged();

  const int n_entries = basket->GetNevBuf(), header = basket->GetKeylen();
  const int n_bytes = basket->GetLast() - header;
  if (n_bytes < 0 || basket->GetLast() > basket->GetBufferRef()->BufferSize() ||
      entry >= firsts[index] + n_entries) {
    throw damaged();
  }
  values_.resize(n_bytes / stored_size_);
  decode_(basket->GetBufferRef()->Buffer() + header, values_);

  const Int_t* offsets = basket->GetEntryOffset();  // null if all entries are of one size
  starts_.resize(n_entries + 1);
  for (int i = 0; i < n_entries; ++i) {
    starts_[i] = (offsets ? offsets[i] - header : i * (n_bytes / n_entries)) / stored_size_;
  }
  starts_.back() = static_cast<std::int32_t>(values_.size());
  if (starts_.front() != 0 || !std::ranges::is_sorted(starts_)) throw damaged();
  first_ = firsts[index];
  end_ = first_ + n_entries;
  branch_->DropBaskets("all");
}

template class Leaf<float>;
template class Leaf<std::int32_t>;

}  // namespace fourtop
