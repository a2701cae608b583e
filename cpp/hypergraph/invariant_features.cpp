#include "hypergraph/invariant_features.hpp"

#include "event/kinematics.hpp"

namespace fourtop::hypergraph {
namespace {

enum Kind { kBJet, kLightJet, kElectronNode, kMuonNode, kMetNode, kKinds };
enum EdgeKind { kJJ, kBJ, kBB, kLJ, kLB, kLL, kLMet, kHadronicTop, kLeptonicTop, kEdgeKinds };

constexpr double kTypicalLnPt = 4, kTypicalLnMass = 2.3;
constexpr double kFarthest = 4;      // stands for the distance to a jet that is not there
constexpr double kLeptonBEnd = 153;  // the largest mass of a top's lepton and b quark

struct Node {
  Kind kind;
  int charge;
  double pt, eta, phi, mass;
  FourVector p;

  bool is_jet() const { return kind <= kLightJet; }
  bool is_lepton() const { return kind == kElectronNode || kind == kMuonNode; }
};

using Nodes = std::span<const Node>;

Node node(Kind kind, int charge, double pt, double eta, double phi, double mass) {
  return {
      kind, charge, pt, eta, principal_angle(phi), mass, FourVector::massive(pt, eta, phi, mass)};
}

void list_nodes(const Objects& o, std::vector<Node>& nodes) {
  nodes.clear();
  for (const Jet& j : o.b_jets) nodes.push_back(node(kBJet, 0, j.pt, j.eta, j.phi, j.mass));
  for (const Jet& j : o.light_jets) nodes.push_back(node(kLightJet, 0, j.pt, j.eta, j.phi, j.mass));
  for (const Lepton& l : o.leptons) {
    const Kind kind = l.flavour == kElectron ? kElectronNode : kMuonNode;
    nodes.push_back(node(kind, l.charge, l.pt, l.eta, l.phi, 0));
  }
  nodes.push_back(node(kMetNode, 0, o.met.pt, 0, o.met.phi, 0));
}

double ln(double gev) { return std::log1p(std::max(gev, 0.0)); }

double likeness(double mass, double pole, double resolution) {
  const double pull = (mass - pole) / resolution;
  return 1 / (1 + pull * pull);
}

double like_w(double mass) { return likeness(mass, kWMass, 12); }

double mass_of(FourVector a, const FourVector& b) { return (a += b).mass(); }

template <class... Values>
float* put(float* row, Values... values) {
  ((*row++ = static_cast<float>(values)), ...);
  return row;
}

float* put_one_hot(float* row, int hot, int size, double value = 1) {
  std::fill_n(row, size, 0.0f);
  row[hot] = static_cast<float>(value);
  return row + size;
}

void write_nodes(Nodes nodes, float* row) {
  const Node& met = nodes.back();
  int charge = 0;
  for (const Node& n : nodes) charge += n.charge;
  for (const Node& n : nodes) {
    double nearest_jet = kFarthest;
    for (const Node& other : nodes) {
      if (&other == &n || &n == &met || !other.is_jet()) continue;
      nearest_jet = std::min(nearest_jet, delta_r(n.eta, n.phi, other.eta, other.phi));
    }
    row = put_one_hot(put(row, ln(n.pt), std::abs(n.eta), ln(n.mass)), n.kind, kKinds);
    row = put(row, charge < 0 ? -n.charge : n.charge, std::cos(n.phi - met.phi), nearest_jet);
    row = put_one_hot(row, n.kind, kKinds, ln(n.pt) - kTypicalLnPt);
    row = put(row, (n.kind == kBJet) * (ln(n.mass) - kTypicalLnMass),
              (n.kind == kLightJet) * (ln(n.mass) - kTypicalLnMass));
  }
}

/// Soft steps, from −1 to 1, at `first` and at each half unit after it.
float* put_steps(float* row, double value, double first, int count) {
  double falling = std::exp(-8 * (value - first));
  for (int i = 0; i < count; ++i, falling *= std::exp(4.0)) row = put(row, 2 / (1 + falling) - 1);
  return row;
}

EdgeKind kind_of(Nodes nodes, const Edge& edge) {
  const Node &a = nodes[edge.members[0]], &b = nodes[edge.members[1]];
  if (edge.size() > 2) return a.is_jet() ? kHadronicTop : kLeptonicTop;
  if (b.kind == kMetNode) return kLMet;
  if (a.is_lepton()) return kLL;
  if (b.is_lepton()) return a.kind == kBJet ? kLB : kLJ;
  return EdgeKind(kJJ + (a.kind == kBJet) + (b.kind == kBJet));
}

void write_edge(Nodes nodes, const Edge& edge, float* row) {
  const EdgeKind kind = kind_of(nodes, edge);
  const Node &a = nodes[edge.members[0]], &b = nodes[edge.members[1]];
  FourVector p;
  double scalar_pt = 0, softest = a.pt, hardest = 0, most_forward = 0;
  for (int i = 0; i < edge.size(); ++i) {
    const Node& member = nodes[edge.members[i]];
    p += member.p;
    scalar_pt += member.pt;
    softest = std::min(softest, member.pt);
    hardest = std::max(hardest, member.pt);
    most_forward = std::max(most_forward, std::abs(member.eta));
  }
  double mass = p.mass(), distance = edge.mean_distance, w = 0, top = 0, z = 0;
  if (kind == kLMet) {
    distance = delta_phi(a.phi, b.phi);
    mass = 2 * std::sqrt(a.pt * b.pt) * std::sin(distance / 2);
  }
  if (kind == kJJ || kind == kBJ) w = like_w(mass);
  if (kind == kLB) top = 1 / (1 + std::exp(std::min((mass - kLeptonBEnd) / 10, 50.0)));
  if (kind == kHadronicTop) {
    w = like_w(mass_of(b.p, nodes[edge.members[2]].p));
    top = w * likeness(mass, kTopMass, 25);
  }
  const bool is_opposite = a.charge * b.charge < 0;
  if (is_opposite && a.kind == b.kind) z = likeness(mass, 91.19, 25);
  const double eta_gap = kind < kLMet ? std::abs(a.eta - b.eta) : 0;
  row = put(put_one_hot(row, kind, kEdgeKinds), ln(mass), ln(std::hypot(p.px, p.py)), ln(scalar_pt),
            distance, eta_gap, w, top, z, is_opposite);
  row = put(row, ln(softest), ln(hardest), most_forward, std::log(distance + 0.1),
            edge.size() == 2 ? std::cos(a.phi - b.phi) : 0);
  put_steps(put_steps(row, ln(mass), 3, 7), distance, 0.5, 4);
}

}  // namespace

void write_invariant_features(const Objects& objects, std::span<const Edge> edges, Rows out) {
  thread_local std::vector<Node> nodes;
  list_nodes(objects, nodes);
  write_nodes(nodes, out.node_features);
  for (const Edge& edge : edges) {
    write_edge(nodes, edge, out.edge_features);
    out.edge_features += kInvariantEdgeFeatures;
    *out.edge_sizes++ = edge.size();
    out.members = std::copy_n(edge.members.begin(), edge.size(), out.members);
  }
}

}  // namespace fourtop::hypergraph
