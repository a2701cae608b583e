#include "selection/delphes_file.hpp"

#include <TFile.h>
#include <TTree.h>

#include <limits>

#include "event/errors.hpp"
#include "event/kinematics.hpp"
#include "selection/leaf.hpp"
#include "selection/root_messages.hpp"

namespace fourtop {
namespace {

using Floats = Leaf<float>;
using Integers = Leaf<std::int32_t>;

/// Looks branches up, and remembers the needed ones that are absent so as to name them all at once.
struct Branches {
  TTree& tree;
  std::string missing;

  TBranch* optional(const std::string& name) { return tree.GetBranch(name.c_str()); }

  TBranch* needed(const std::string& name) {
    TBranch* branch = optional(name);
    if (!branch) missing += (missing.empty() ? "" : ", ") + name;
    return branch;
  }
};

// Apart from its callers, which then stay small enough to be inlined.
[[noreturn, gnu::cold]] void refuse(const char* subject, const char* fault) {
  throw DataError(std::string(subject) + fault);
}

template <class... Columns>
void require_one_length(const char* collection, std::size_t length, const Columns&... columns) {
  if (((columns.size() != length) || ...)) refuse(collection, " has leaves that differ in length");
}

float first_of(std::span<const float> values, const char* leaf) {
  if (values.empty()) refuse(leaf, " is empty");
  return values[0];
}

struct JetLeaves {
  Floats pt, eta, phi, mass;
  Integers btag, flavour;

  explicit JetLeaves(Branches& b)
      : pt(b.needed("Jet.PT")),
        eta(b.needed("Jet.Eta")),
        phi(b.needed("Jet.Phi")),
        mass(b.needed("Jet.Mass")),
        btag(b.needed("Jet.BTag")),
        flavour(b.optional("Jet.Flavor")) {}

  void read(std::int64_t entry, std::vector<Jet>& jets) {
    const auto pts = pt.at(entry), etas = eta.at(entry), phis = phi.at(entry),
               masses = mass.at(entry);
    const auto tags = btag.at(entry);
    require_one_length("Jet", pts.size(), etas, phis, masses, tags);
    jets.clear();
    for (std::size_t i = 0; i < pts.size(); ++i) {
      jets.push_back({pts[i], etas[i], phis[i], masses[i], static_cast<std::uint32_t>(tags[i])});
    }
  }

  void read_flavours(std::int64_t entry, std::vector<std::int32_t>& out) {
    const auto flavours = flavour.at(entry);
    const std::size_t n_jets = pt.at(entry).size();
    if (flavours.empty()) return out.assign(n_jets, -1);
    require_one_length("Jet", n_jets, flavours);
    out.assign(flavours.begin(), flavours.end());
  }
};

struct LeptonLeaves {
  std::string name;
  std::int32_t flavour;
  Floats pt, eta, phi, isolation;
  Integers charge;

  LeptonLeaves(Branches& b, std::string collection, std::int32_t pdg_id)
      : name(std::move(collection)),
        flavour(pdg_id),
        pt(b.needed(name + ".PT")),
        eta(b.needed(name + ".Eta")),
        phi(b.needed(name + ".Phi")),
        isolation(b.needed(name + ".IsolationVar")),
        charge(b.needed(name + ".Charge")) {}

  void append(std::int64_t entry, std::vector<Lepton>& leptons) {
    const auto pts = pt.at(entry), etas = eta.at(entry), phis = phi.at(entry),
               isolations = isolation.at(entry);
    const auto charges = charge.at(entry);
    require_one_length(name.c_str(), pts.size(), etas, phis, isolations, charges);
    for (std::size_t i = 0; i < pts.size(); ++i) {
      leptons.push_back({pts[i], etas[i], phis[i], isolations[i], charges[i], flavour});
    }
  }
};

struct ParticleLeaves {
  Integers pid, status;
  Floats px, py, pz, energy;

  explicit ParticleLeaves(Branches& b)
      : pid(b.optional("Particle.PID")),
        status(b.optional("Particle.Status")),
        px(b.optional("Particle.Px")),
        py(b.optional("Particle.Py")),
        pz(b.optional("Particle.Pz")),
        energy(b.optional("Particle.E")) {}

  // Pythia 8 gives the hard process 22 and 23 and its later copies higher codes; Les Houches
  // files and Pythia 6 use 1 to 3.
  static bool is_hard(int code) { return (code >= 1 && code <= 3) || code == 22 || code == 23; }

  /// The tops, then the antitops; none unless there are two of each.
  std::vector<FourVector> four_tops(std::int64_t entry) {
    const auto pids = pid.at(entry), codes = status.at(entry);
    std::vector<std::size_t> places;
    for (const int id : {6, -6}) {
      for (std::size_t i = 0; i < std::min(pids.size(), codes.size()); ++i) {
        if (pids[i] == id && is_hard(codes[i])) places.push_back(i);
      }
      if (places.size() != (id > 0 ? 2 : 4)) return {};
    }
    const auto x = px.at(entry), y = py.at(entry), z = pz.at(entry), e = energy.at(entry);
    if (std::min({x.size(), y.size(), z.size(), e.size()}) < pids.size()) return {};
    std::vector<FourVector> tops;
    for (std::size_t i : places) tops.push_back({x[i], y[i], z[i], e[i]});
    return tops;
  }

  void read_masses(std::int64_t entry, Truth& out) {
    const std::vector<FourVector> tops = four_tops(entry);
    const auto mass_of = [&](std::initializer_list<int> members) {
      if (tops.empty()) return std::numeric_limits<float>::quiet_NaN();
      FourVector total;
      for (const int i : members) total += tops[i];
      return static_cast<float>(total.mass());
    };
    out.four_top_mass = mass_of({0, 1, 2, 3});
    out.top_pair_masses = {mass_of({0, 2}), mass_of({0, 3}), mass_of({1, 2}), mass_of({1, 3})};
  }
};

}  // namespace

struct DelphesFile::Leaves {
  JetLeaves jets;
  LeptonLeaves electrons, muons;
  Floats met, met_phi, weight, weights;
  ParticleLeaves particles;

  explicit Leaves(Branches& b)
      : jets(b),
        electrons(b, "Electron", kElectron),
        muons(b, "Muon", kMuon),
        met(b.needed("MissingET.MET")),
        met_phi(b.needed("MissingET.Phi")),
        weight(b.needed("Event.Weight")),
        weights(b.optional("Weight.Weight")),
        particles(b) {}

  void read(std::int64_t entry, Reconstructed& out) {
    jets.read(entry, out.jets);
    out.leptons.clear();
    electrons.append(entry, out.leptons);
    muons.append(entry, out.leptons);
    out.met = {first_of(met.at(entry), "MissingET.MET"),
               first_of(met_phi.at(entry), "MissingET.Phi")};
    out.weight = first_of(weight.at(entry), "Event.Weight");
  }

  void read(std::int64_t entry, Truth& out) {
    jets.read_flavours(entry, out.jet_flavours);
    const auto values = weights.at(entry);
    out.weights.assign(values.begin(), values.end());
    particles.read_masses(entry, out);
  }
};

DelphesFile::DelphesFile(std::string path) : path_(std::move(path)) {
  try {
    open();
  } catch (const DataError& error) {
    throw DataError(path_ + ": " + error.what());
  }
}

DelphesFile::~DelphesFile() = default;

void DelphesFile::open() {
  const HeldRootMessages messages;
  file_.reset(TFile::Open(path_.c_str(), "READ_WITHOUT_GLOBALREGISTRATION"));
  // ROOT salvages what it can of an unfinished file, which would shrink the sample silently.
  if (!file_ || file_->IsZombie() || file_->TestBit(TFile::kRecovered)) {
    const std::string reason = messages.first_error();
    throw DataError("the file is damaged or unfinished; copy it again or rerun its job" +
                    (reason.empty() ? "" : " (ROOT: " + reason + ")"));
  }
  tree_ = file_->Get<TTree>("Delphes");
  if (!messages.first_error().empty()) {
    throw DataError("the file is damaged; copy it again (ROOT: " + messages.first_error() + ")");
  }
  if (!tree_) throw DataError("there is no tree named Delphes in it");
  Branches branches{*tree_, {}};
  leaves_ = std::make_unique<Leaves>(branches);
  if (!branches.missing.empty()) {
    throw DataError("the tree lacks " + branches.missing +
                    "; the detector card must write Jet, Electron, Muon and MissingET");
  }
}

std::int64_t DelphesFile::n_entries() const { return tree_->GetEntries(); }

template <class Out>
void DelphesFile::read_naming_faults(std::int64_t entry, Out& out) {
  try {
    leaves_->read(entry, out);
  } catch (const DataError& error) {
    throw DataError(path_ + ", entry " + std::to_string(entry) + ": " + error.what());
  }
}

void DelphesFile::read(std::int64_t entry, Reconstructed& out) { read_naming_faults(entry, out); }
void DelphesFile::read(std::int64_t entry, Truth& out) { read_naming_faults(entry, out); }

}  // namespace fourtop
