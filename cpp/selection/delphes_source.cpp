#include "selection/delphes_source.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace fourtop {
namespace {

using ROOT::Detail::RDF::RColumnReaderBase;

// Baskets that straddle two ranges are unpacked twice, so ranges should hold many baskets.
constexpr ULong64_t kMinRangeEntries = 2048, kRangesPerSlot = 4;
constexpr std::int64_t kEntriesPerReport = 4096;

const std::map<std::string, std::string, std::less<>> kColumnTypes = {
    {"reco", "fourtop::Reconstructed"}, {"origin", "fourtop::Origin"}, {"truth", "fourtop::Truth"}};

template <class Get>
class Reader final : public RColumnReaderBase {
 public:
  explicit Reader(Get get) : get_(get) {}

 private:
  void* GetImpl(Long64_t) override { return get_(); }
  Get get_;
};

template <class Get>
std::unique_ptr<RColumnReaderBase> make_reader(std::string_view name, const std::type_info& type,
                                               Get get) {
  if (type != typeid(*std::invoke_result_t<Get>{})) {
    throw std::invalid_argument("column " + std::string(name) + " is a " +
                                kColumnTypes.find(name)->second);
  }
  return std::make_unique<Reader<Get>>(get);
}

}  // namespace

DelphesSource::DelphesSource(std::vector<std::string> paths, Job& job)
    : paths_(std::move(paths)), job_(job) {
  for (const std::string& path : paths_) {
    job_.rethrow_failure();
    file_starts_.push_back(file_starts_.back() + DelphesFile(path).n_entries());
  }
  job_.entries_total = static_cast<std::int64_t>(file_starts_.back());
}

void DelphesSource::SetNSlots(unsigned n_slots) {
  fNSlots = n_slots;
  slots_.resize(n_slots);
}

const std::vector<std::string>& DelphesSource::GetColumnNames() const {
  static const std::vector<std::string> names = {"reco", "origin", "truth"};
  return names;
}

bool DelphesSource::HasColumn(std::string_view name) const { return kColumnTypes.contains(name); }

std::string DelphesSource::GetTypeName(std::string_view name) const {
  return kColumnTypes.at(std::string(name));
}

std::unique_ptr<RColumnReaderBase> DelphesSource::GetColumnReaders(unsigned index,
                                                                   std::string_view name,
                                                                   const std::type_info& type) {
  Slot* slot = &slots_[index];
  if (name == "reco") return make_reader(name, type, [slot] { return &slot->reco; });
  if (name == "origin") return make_reader(name, type, [slot] { return &slot->origin; });
  return make_reader(name, type, [this, slot] {
    job_.attempt([&] { slot->file->read(slot->origin.entry, slot->truth); });
    return &slot->truth;
  });
}

std::vector<std::pair<ULong64_t, ULong64_t>> DelphesSource::GetEntryRanges() {
  std::vector<std::pair<ULong64_t, ULong64_t>> ranges;
  if (std::exchange(ranges_given_, true)) return ranges;
  const ULong64_t longest =
      std::max(kMinRangeEntries, file_starts_.back() / (kRangesPerSlot * fNSlots) + 1);
  for (std::size_t file = 0; file < paths_.size(); ++file) {
    const ULong64_t first = file_starts_[file], size = file_starts_[file + 1] - first;
    const ULong64_t parts = (size + longest - 1) / longest;
    for (ULong64_t i = 0; i < parts; ++i) {
      ranges.emplace_back(first + size * i / parts, first + size * (i + 1) / parts);
    }
  }
  return ranges;
}

void DelphesSource::open_file_of(ULong64_t entry, Slot& slot) {
  const auto next = std::ranges::upper_bound(file_starts_, entry);
  slot.origin.file = static_cast<std::int32_t>(next - file_starts_.begin()) - 1;
  slot.file = std::make_unique<DelphesFile>(paths_[slot.origin.file]);
  slot.first = next[-1];
  slot.end = next[0];
}

bool DelphesSource::SetEntry(unsigned index, ULong64_t entry) {
  Slot& slot = slots_[index];
  return job_.attempt([&] {
    if (entry < slot.first || entry >= slot.end) open_file_of(entry, slot);
    slot.origin.entry = static_cast<std::int64_t>(entry - slot.first);
    slot.file->read(slot.origin.entry, slot.reco);
    if (++slot.unreported == kEntriesPerReport) FinalizeSlot(index);
  });
}

void DelphesSource::FinalizeSlot(unsigned index) {
  job_.entries_done += std::exchange(slots_[index].unreported, 0);
}

}  // namespace fourtop
