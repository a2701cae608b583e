#include "tagger/tagger.hpp"

#include <cmath>
#include <limits>
#include <mutex>
#include <stdexcept>

#include "event/key.hpp"
#include "network/network.hpp"
#include "tagger/model_file.hpp"

namespace fourtop {
namespace {

using ROOT::RVecF, ROOT::RVecI, ROOT::RVecU;

/// The memory of one call. A finished call leaves it for the next.
struct Workspace {
  hypergraph::EdgeFinder finder;
  network::Network<float> network;
  Objects objects{};
  std::vector<float> node_features{}, edge_features{};
  std::vector<std::int32_t> edge_sizes{}, members{};
};

template <class... Columns>
void require_one_length(const char* collection, const RVecF& first, const Columns&... others) {
  if (((others.size() != first.size()) || ...)) {
    throw std::runtime_error(std::string(collection) + " has columns that differ in length");
  }
}

void append_leptons(std::int32_t flavour, const RVecF& pt, const RVecF& eta, const RVecF& phi,
                    const RVecF& isolation, const RVecI& charge, std::vector<Lepton>& leptons) {
  require_one_length(flavour == kElectron ? "Electron" : "Muon", pt, eta, phi, isolation, charge);
  for (std::size_t i = 0; i < pt.size(); ++i) {
    leptons.push_back({pt[i], eta[i], phi[i], isolation[i], charge[i], flavour});
  }
}

}  // namespace

class Tagger::Engine {
 public:
  explicit Engine(const std::string& path) : model_(read_model_file(path)) {}

  double score(const Event& event) {
    std::unique_ptr<Workspace> w = take_workspace();
    model_.selection.select_objects(event, w->objects);
    const int region = model_.selection.region_of(w->objects);
    const auto* networks = model_.networks_for(event_key(event), region);
    const double logit =
        networks ? mean_logit(*networks, *w) : std::numeric_limits<double>::quiet_NaN();
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(w));
    return 1 / (1 + std::exp(-logit));
  }

 private:
  std::unique_ptr<Workspace> take_workspace() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      return std::unique_ptr<Workspace>(new Workspace{hypergraph::EdgeFinder(model_.scheme.rules),
                                                      network::Network<float>(model_.shape)});
    }
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  double mean_logit(const std::vector<StoredNetwork>& networks, Workspace& w) const {
    const std::int64_t n_objects = w.objects.n_jets() + w.objects.n_leptons();
    if (n_objects > hypergraph::kMaxObjects)
      throw std::runtime_error(hypergraph::too_many_objects());
    const auto edges = w.finder.find(w.objects);
    std::int64_t n_members = 0;
    for (const hypergraph::Edge& edge : edges) n_members += edge.size();
    w.node_features.resize((n_objects + 1) * model_.shape.node_features);
    w.edge_features.resize(edges.size() * model_.shape.edge_features);
    w.edge_sizes.resize(edges.size());
    w.members.resize(n_members);
    const hypergraph::Rows rows{w.node_features.data(), w.edge_features.data(), w.edge_sizes.data(),
                                w.members.data()};
    model_.scheme.write(w.objects, edges, rows);

    const std::int64_t nodes[] = {0, n_objects + 1}, edge_offsets[] = {0, std::ssize(edges)},
                       members[] = {0, n_members}, only_event[] = {0};
    const network::Dataset dataset{1,
                                   nodes,
                                   edge_offsets,
                                   members,
                                   rows.node_features,
                                   rows.edge_features,
                                   rows.edge_sizes,
                                   rows.members};
    double sum = 0;
    for (const StoredNetwork& stored : networks) {
      float logit;
      w.network.logits({stored.parameters.data(), stored.standardisation.data()}, dataset,
                       only_event, &logit, 1);
      sum += logit;
    }
    return sum / static_cast<double>(networks.size());
  }

  const ModelFile model_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

Tagger::Tagger(const std::string& model_path) : engine_(std::make_shared<Engine>(model_path)) {}

std::vector<std::string> Tagger::columns() {
  std::vector<std::string> names{"Jet.PT", "Jet.Eta", "Jet.Phi", "Jet.Mass", "Jet.BTag"};
  for (const std::string lepton : {"Electron.", "Muon."}) {
    for (const char* leaf : {"PT", "Eta", "Phi", "IsolationVar", "Charge"}) {
      names.push_back(lepton + leaf);
    }
  }
  names.insert(names.end(), {"MissingET.MET", "MissingET.Phi"});
  return names;
}

double Tagger::operator()(const RVecF& jet_pt, const RVecF& jet_eta, const RVecF& jet_phi,
                          const RVecF& jet_mass, const RVecU& jet_btag, const RVecF& electron_pt,
                          const RVecF& electron_eta, const RVecF& electron_phi,
                          const RVecF& electron_isolation, const RVecI& electron_charge,
                          const RVecF& muon_pt, const RVecF& muon_eta, const RVecF& muon_phi,
                          const RVecF& muon_isolation, const RVecI& muon_charge, const RVecF& met,
                          const RVecF& met_phi) const {
  require_one_length("Jet", jet_pt, jet_eta, jet_phi, jet_mass, jet_btag);
  if (met.empty() || met_phi.empty()) throw std::runtime_error("MissingET is empty");
  std::vector<Jet> jets;
  for (std::size_t i = 0; i < jet_pt.size(); ++i) {
    jets.push_back({jet_pt[i], jet_eta[i], jet_phi[i], jet_mass[i], jet_btag[i]});
  }
  std::vector<Lepton> leptons;
  append_leptons(kElectron, electron_pt, electron_eta, electron_phi, electron_isolation,
                 electron_charge, leptons);
  append_leptons(kMuon, muon_pt, muon_eta, muon_phi, muon_isolation, muon_charge, leptons);
  return engine_->score({jets, leptons, {met[0], met_phi[0]}});
}

ROOT::RDF::RNode define_score(ROOT::RDF::RNode frame, const std::string& name,
                              const std::string& model_path) {
  return frame.Define(name, Tagger(model_path), Tagger::columns());
}

}  // namespace fourtop
