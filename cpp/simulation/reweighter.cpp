#include "simulation/reweighter.hpp"

#include <fstream>
#include <iterator>
#include <sstream>

namespace fourtop {
namespace {

template <class Item>
std::vector<Item> rest_of(std::istream& words) {
  return {std::istream_iterator<Item>(words), {}};
}

double square(double x) { return x * x; }

}  // namespace

Reweighter::Reweighter(const std::string& path, MatrixElements& matrix_elements,
                       Pythia8::Pythia& pythia)
    : matrix_elements_(matrix_elements), proton_(pythia.getPDFPtr(2212)) {
  // Pythia's default densities are MadGraph's, NNPDF 2.3 LO; MadGraph runs their coupling so.
  running_.init(0.130, 2, 5, false);
  std::ifstream file(path);
  for (std::string line, kind; std::getline(file, line);) {
    std::istringstream words(line);
    words >> kind;
    if (kind == "names") names_ = rest_of<std::string>(words);
    if (kind == "generated") generated_ = rest_of<double>(words);
    if (kind == "point") points_.push_back(rest_of<double>(words));
    if (kind == "densities") use_densities(words);
    if (kind == "scales") scale_factors_.push_back(rest_of<double>(words));
  }
}

void Reweighter::use_densities(std::istream& words) {
  std::string grid;
  double alpha_s = 0;
  int loops = 0;
  words >> grid >> alpha_s >> loops;
  std::ifstream file(grid);
  proton_ = std::make_shared<Pythia8::LHAGrid1>(2212, file);
  if (!proton_->isSetup()) throw std::runtime_error("Pythia cannot read the PDF set's grid");
  running_.init(alpha_s, loops, 5, false);
}

double Reweighter::rate(const Values& point, double alpha_s, const HardEvent& hard,
                        const Spins& spins) {
  for (std::size_t i = 0; i < names_.size(); ++i) matrix_elements_.set(names_[i], point.at(i));
  matrix_elements_.update(alpha_s);
  double sum = 0;
  for (const Helicities& helicities : spins.all) sum += hard.squared_amplitude(helicities);
  return sum;
}

double Reweighter::parton_flux(const Pythia8::LHAup& event, double scale) const {
  double flux = 1;
  for (int i : {1, 2}) {
    const double beam = event.pz(i) > 0 ? event.eBeamA() : event.eBeamB();
    flux *= proton_->xf(event.id(i), event.e(i) / beam, square(scale));
  }
  return flux;
}

std::vector<double> Reweighter::ratios(const Pythia8::LHAup& event, const HardEvent& hard,
                                       const Spins& spins) {
  const double alpha_s = event.alphaQCD(), scale = event.scale();
  spins.restore();
  std::vector<double> ratios;
  if (!points_.empty()) {
    for (const Values& point : points_) ratios.push_back(rate(point, alpha_s, hard, spins));
    const double generated = rate(generated_, alpha_s, hard, spins);
    for (double& ratio : ratios) ratio /= generated;
  }
  const double amplitude = hard.squared_amplitude(spins.drawn), flux = parton_flux(event, scale);
  for (const Values& factors : scale_factors_) {
    const double shifted = running_.alphaS(square(factors.at(0) * scale));
    matrix_elements_.update(alpha_s * shifted / running_.alphaS(square(scale)));
    const double densities = flux > 0 ? parton_flux(event, factors.at(1) * scale) / flux : 1;
    ratios.push_back(densities * hard.squared_amplitude(spins.drawn) / amplitude);
  }
  return ratios;
}

}  // namespace fourtop
