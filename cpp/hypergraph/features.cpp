#include "hypergraph/features.hpp"

#include "event/kinematics.hpp"
#include "hypergraph/elementary.hpp"

namespace fourtop::hypergraph {
namespace {

enum Kind { kBJet, kLightJet, kElectronNode, kMuonNode, kMetNode };

constexpr int kCapacity = Edge::kNone + 1;

/// An array for each quantity, so that the arithmetic is vectorised.
struct alignas(64) Nodes {
  using Column = double[kCapacity + kGroup];
  Column pt, eta, phi, mass, px, py, pz, energy, rapidity;
  int size = 0;
};

/// What adds up over the members of an edge: px, py, pz and E, or pT and eta.
using Four = double __attribute__((vector_size(32)));
using Two = double __attribute__((vector_size(16)));

/// Writes the features that need no arithmetic.
void list_nodes(const Objects& objects, Nodes& nodes, float* features) {
  int n = 0;
  const auto add = [&](float pt, float eta, float phi, float mass, Kind kind, int charge) {
    nodes.pt[n] = pt;
    nodes.eta[n] = eta;
    nodes.phi[n] = principal_angle(phi);
    nodes.mass[n] = mass;
    float* row = features + n++ * kNodeFeatures;
    std::fill_n(row, kNodeFeatures, 0.0f);
    row[1] = eta;
    row[2] = phi;
    row[5 + kind] = 1;
    row[10] = static_cast<float>(charge);
    row[11] = kind == kBJet;
  };
  for (const Jet& jet : objects.b_jets) add(jet.pt, jet.eta, jet.phi, jet.mass, kBJet, 0);
  for (const Jet& jet : objects.light_jets) add(jet.pt, jet.eta, jet.phi, jet.mass, kLightJet, 0);
  for (const Lepton& l : objects.leptons) {
    add(l.pt, l.eta, l.phi, 0, Kind(kElectronNode + (l.flavour != kElectron)), l.charge);
  }
  add(objects.met.pt, 0, objects.met.phi, 0, kMetNode, 0);
  nodes.size = n;
  for (double* column : {nodes.pt, nodes.eta, nodes.phi, nodes.mass})
    std::fill_n(column + n, kGroup, 1.0);
}

void find_momenta(Nodes& nodes) {
  for (int group = 0; group < nodes.size; group += kGroup) {
#pragma omp simd simdlen(kGroup)
    for (int lane = 0; lane < kGroup; ++lane) {
      const int i = group + lane;
      double cosine, sine;
      cos_sin(nodes.phi[i], cosine, sine);
      const double pt = nodes.pt[i], pz = pt * sinh_of(nodes.eta[i]);
      const double energy = std::sqrt(pt * pt + pz * pz + nodes.mass[i] * nodes.mass[i]);
      nodes.px[i] = pt * cosine;
      nodes.py[i] = pt * sine;
      nodes.pz[i] = pz;
      nodes.energy[i] = energy;
      nodes.rapidity[i] = 0.5 * log_of((energy + pz) / (energy - pz));
    }
  }
}

}  // namespace

FOURTOP_CLONED void write_features(const Objects& objects, std::span<const Edge> edges, Rows out) {
  Nodes nodes;
  list_nodes(objects, nodes, out.node_features);
  find_momenta(nodes);

  Four momenta[kCapacity];
  Two scalars[kCapacity];
  const int met = nodes.size - 1;
  const double per_ht = 1 / objects.ht;
  for (int i = 0; i < nodes.size; ++i) {
    momenta[i] = Four{nodes.px[i], nodes.py[i], nodes.pz[i], nodes.energy[i]};
    scalars[i] = Two{nodes.pt[i], nodes.eta[i]};
    float* row = out.node_features + i * kNodeFeatures;
    row[0] = static_cast<float>(nodes.pt[i] * per_ht);
    row[3] = static_cast<float>(nodes.energy[i] * per_ht);
    row[4] = static_cast<float>(nodes.rapidity[i]);
  }
  std::fill_n(out.node_features + met * kNodeFeatures + 3, 2, 0.0f);
  momenta[Edge::kNone] = Four{};
  scalars[Edge::kNone] = Two{};

  for (const Edge& edge : edges) {
    const auto [a, b, c, d] = edge.members;
    const Four p = (momenta[a] + momenta[b]) + (momenta[c] + momenta[d]), squares = p * p;
    const Two sums = (scalars[a] + scalars[b]) + (scalars[c] + scalars[d]);
    const auto mass_squared =
        static_cast<float>((squares[3] - squares[2]) - (squares[0] + squares[1]));
    const int size = edge.size(), visible = size - (c == met) - (d == met);
    out.edge_features[0] = static_cast<float>(size);
    out.edge_features[1] = std::sqrt(std::abs(mass_squared));
    out.edge_features[2] = static_cast<float>(sums[0]);
    out.edge_features[3] = static_cast<float>(sums[1]) / static_cast<float>(visible);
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
