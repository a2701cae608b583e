#include "simulation/matrix_elements.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "simulation/helas.hpp"

namespace fourtop {
namespace {

using Pythia8::Vec4;

constexpr std::size_t kFortranLength = 512;

std::string for_fortran(const std::string& text) {
  std::string padded(kFortranLength, ' ');
  text.copy(padded.data(), padded.size());
  return padded;
}

/// The momenta in the order of the legs, if the event has just those particles.
std::optional<std::vector<Vec4>> in_leg_order(const Subprocess& subprocess,
                                              const Pythia8::LHAup& event, std::vector<int> left) {
  if (left.size() != subprocess.ids.size()) return std::nullopt;
  std::vector<Vec4> momenta;
  for (int id : subprocess.ids) {
    const int status = momenta.size() < 2 ? -1 : 1;
    const auto found = std::ranges::find_if(
        left, [&](int i) { return event.id(i) == id && event.status(i) == status; });
    if (found == left.end()) return std::nullopt;
    momenta.emplace_back(event.px(*found), event.py(*found), event.pz(*found), event.e(*found));
    left.erase(found);
  }
  return momenta;
}

}  // namespace

HardEvent::HardEvent(const Subprocess& subprocess, std::vector<Vec4> momenta)
    : subprocess_(subprocess), momenta_(std::move(momenta)), uncrossed_(momenta_.size(), 1) {
  for (const Vec4& p : momenta_) packed_.insert(packed_.end(), {p.e(), p.px(), p.py(), p.pz()});
  for (const Helicities& helicities : subprocess_.helicities) {
    helicity_rates_.push_back(squared_amplitude(helicities));
  }
}

double HardEvent::squared_amplitude(const Helicities& helicities) const {
  return subprocess_.squared(packed_.data(), helicities.data(), uncrossed_.data());
}

template <class Symbol>
Symbol* MatrixElements::find(const std::string& name) const {
  void* symbol = dlsym(library_, name.c_str());
  if (!symbol) throw std::runtime_error("the matrix elements lack " + name);
  return reinterpret_cast<Symbol*>(symbol);
}

MatrixElements::MatrixElements(const std::string& folder)
    : library_(dlopen((folder + "/matrix.so").c_str(), RTLD_NOW)) {
  if (!library_) throw std::runtime_error(dlerror());
  helas::attach(library_);
  change_parameter_ = find<void(const char*, const double*, std::size_t)>("change_para_");
  update_couplings_ = find<void()>("update_all_coup_");
  const std::string card = for_fortran(folder + "/param_card.dat");
  find<void(const char*, std::size_t)>("initialise_")(card.data(), card.size());

  std::ifstream table(folder + "/subprocesses.txt");
  for (std::string line; std::getline(table, line);) {
    std::istringstream words(line);
    std::string prefix;
    std::size_t n_combinations;
    Subprocess& subprocess = subprocesses_.emplace_back();
    words >> prefix >> n_combinations >> subprocess.number;
    for (int id; words >> id;) subprocess.ids.push_back(id);
    subprocess.squared = find<double(const double*, const int*, const int*)>(prefix + "matrix_");
    const int* row = find<int>(prefix + "process_nhel_");
    for (std::size_t i = 0; i < n_combinations; ++i, row += subprocess.ids.size()) {
      subprocess.helicities.emplace_back(row, row + subprocess.ids.size());
    }
  }
}

HardEvent MatrixElements::match(const Pythia8::LHAup& event) const {
  std::vector<int> external;
  for (int i = 1; i < event.sizePart(); ++i) {
    if (std::abs(event.status(i)) == 1) external.push_back(i);
  }
  for (const Subprocess& subprocess : subprocesses_) {
    if (subprocess.number != event.idProcess()) continue;
    if (auto momenta = in_leg_order(subprocess, event, external)) return {subprocess, *momenta};
  }
  std::string ids;
  for (int i : external) ids += " " + std::to_string(event.id(i));
  throw std::runtime_error("no matrix element has the particles" + ids);
}

void MatrixElements::set(const std::string& name, double value) {
  const std::string padded = for_fortran(name);
  change_parameter_(padded.data(), &value, padded.size());
}

void MatrixElements::update(double alpha_s) {
  set("aS", alpha_s);
  update_couplings_();
}

}  // namespace fourtop
