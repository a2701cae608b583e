#include "hypergraph/features.hpp"

#include "event/kinematics.hpp"

namespace fourtop::hypergraph {
namespace {

enum Kind { kBJet, kLightJet, kElectronNode, kMuonNode, kMetNode };

/// What adds up over the members of an edge.
struct Sums {
  double px, py, pz, energy, pt, eta;
};

using Nodes = std::array<Sums, Edge::kNone + 1>;

void write_nodes(const Objects& objects, Nodes& nodes, float* features) {
  const double per_ht = 1 / objects.ht;
  int index = 0;
  const auto write = [&](double pt, double eta, double phi, double mass, Kind kind, int charge) {
    const FourVector p = FourVector::from(pt, eta, phi, mass);
    nodes[index++] = {p.px, p.py, p.pz, p.energy, pt, eta};
    std::fill_n(features, kNodeFeatures, 0.0f);
    features[0] = static_cast<float>(pt * per_ht);
    features[1] = static_cast<float>(eta);
    features[2] = static_cast<float>(phi);
    features[3] = static_cast<float>(kind == kMetNode ? 0 : p.energy * per_ht);
    features[4] = static_cast<float>(kind <= kLightJet ? p.rapidity() : eta);
    features[5 + kind] = 1;
    features[10] = static_cast<float>(charge);
    features[11] = kind == kBJet;
    features += kNodeFeatures;
  };
  for (const Jet& jet : objects.b_jets) write(jet.pt, jet.eta, jet.phi, jet.mass, kBJet, 0);
  for (const Jet& jet : objects.light_jets) write(jet.pt, jet.eta, jet.phi, jet.mass, kLightJet, 0);
  for (const Lepton& l : objects.leptons) {
    write(l.pt, l.eta, l.phi, 0, Kind(kElectronNode + (l.flavour != kElectron)), l.charge);
  }
  write(objects.met.pt, 0, objects.met.phi, 0, kMetNode, 0);
  nodes[Edge::kNone] = {};
}

}  // namespace

void write_features(const Objects& objects, std::span<const Edge> edges, Rows out) {
  Nodes nodes;
  write_nodes(objects, nodes, out.node_features);
  const int met = objects.n_jets() + objects.n_leptons();
  for (const Edge& edge : edges) {
    const auto [a, b, c, d] = edge.members;
    const auto sum = [&](double Sums::* part) {
      return (nodes[a].*part + nodes[b].*part) + (nodes[c].*part + nodes[d].*part);
    };
    const FourVector total{sum(&Sums::px), sum(&Sums::py), sum(&Sums::pz), sum(&Sums::energy)};
    const int size = edge.size(), visible = size - (c == met) - (d == met);
    out.edge_features[0] = static_cast<float>(size);
    out.edge_features[1] = static_cast<float>(total.mass());
    out.edge_features[2] = static_cast<float>(sum(&Sums::pt));
    out.edge_features[3] = static_cast<float>(sum(&Sums::eta)) / static_cast<float>(visible);
    out.edge_features[4] = edge.mean_distance;
    out.edge_features += kEdgeFeatures;
    *out.edge_sizes++ = size;
    // From the last: an absent member lands on a place that a present one then takes.
    out.members[size - 1] = d;
    out.members[std::min(size - 1, 2)] = c;
    out.members[1] = b;
    out.members[0] = a;
    out.members += size;
  }
}

}  // namespace fourtop::hypergraph
