#include "hypergraph/hypergraph.hpp"

namespace fourtop::hypergraph {

void Hypergraph::connect(const Objects& objects) {
  add_nodes(objects);
  edges_.clear();
  n_members_ = 0;
  add_pairs();
  add_hadronic_tops(objects.n_b_jets(), objects.n_jets());
  add_leptonic_tops(objects.n_b_jets(), objects.n_jets());
}

void Hypergraph::add_nodes(const Objects& objects) {
  ht_ = objects.ht;
  nodes_.clear();
  for (const Jet& j : objects.b_jets) nodes_.push_back({j.pt, j.eta, j.phi, j.mass, kBJet, 0});
  for (const Jet& j : objects.light_jets) {
    nodes_.push_back({j.pt, j.eta, j.phi, j.mass, kLightJet, 0});
  }
  for (const Lepton& l : objects.leptons) {
    const Kind kind = l.flavour == kElectron ? kElectronNode : kMuonNode;
    nodes_.push_back({l.pt, l.eta, l.phi, 0, kind, l.charge});
  }
  nodes_.push_back({objects.met.pt, 0, objects.met.phi, 0, kMetNode, 0});

  // MET has no eta, so its distances stay at zero and drop out of the edges' sums.
  const int n = n_nodes();
  distances_.assign(n * n, 0);
  for (int a = 0; a < n - 1; ++a) {
    for (int b = 0; b < a; ++b) {
      distances_[a * n + b] = distances_[b * n + a] =
          delta_r(nodes_[a].eta, nodes_[a].phi, nodes_[b].eta, nodes_[b].phi);
    }
  }
}

void Hypergraph::add_edge(std::initializer_list<int> members) {
  Edge& edge = edges_.emplace_back();
  for (int member : members) edge.members[edge.size++] = static_cast<std::uint8_t>(member);
  n_members_ += edge.size;
}

void Hypergraph::add_pairs() {
  const int met = n_nodes() - 1;
  for (int a = 0; a < met; ++a) {
    for (int b = a + 1; b < met; ++b) {
      if (distance(a, b) < radii_.pair) add_edge({a, b});
    }
  }
}

void Hypergraph::add_hadronic_tops(int n_b_jets, int n_jets) {
  std::array<int, kMaxNodes> near;
  for (int b = 0; b < n_b_jets; ++b) {
    int n_near = 0;
    for (int light = n_b_jets; light < n_jets; ++light) {
      near[n_near] = light;
      n_near += distance(b, light) < radii_.triplet;
    }
    for (int i = 0; i < n_near; ++i) {
      for (int j = i + 1; j < n_near; ++j) add_edge({b, near[i], near[j]});
    }
  }
}

void Hypergraph::add_leptonic_tops(int n_b_jets, int n_jets) {
  const int met = n_nodes() - 1;
  for (int lepton = n_jets; lepton < met; ++lepton) {
    int nearest = -1, second = -1;
    for (int b = 0; b < n_b_jets; ++b) {
      if (nearest < 0 || distance(lepton, b) < distance(lepton, nearest)) {
        second = nearest;
        nearest = b;
      } else if (second < 0 || distance(lepton, b) < distance(lepton, second)) {
        second = b;
      }
    }
    if (second >= 0) {
      add_edge({lepton, met, nearest, second});
    } else if (nearest >= 0) {
      add_edge({lepton, met, nearest});
    }
  }
}

void Hypergraph::write_node(int index, float* features) const {
  const Node& node = nodes_[index];
  const FourVector& momentum = momenta_[index];
  std::fill_n(features, kNodeFeatures, 0.0f);
  features[0] = static_cast<float>(node.pt / ht_);
  features[1] = static_cast<float>(node.eta);
  features[2] = static_cast<float>(node.phi);
  features[3] = static_cast<float>(node.kind == kMetNode ? 0 : momentum.energy / ht_);
  features[4] = static_cast<float>(node.mass == 0 ? node.eta : momentum.rapidity());
  features[5 + node.kind] = 1;
  features[10] = static_cast<float>(node.charge);
  features[11] = node.kind == kBJet;
}

void Hypergraph::write_edge(const Edge& edge, float* features) const {
  FourVector total;
  double pt_sum = 0, eta_sum = 0, distance_sum = 0;
  int visible = 0;
  for (int i = 0; i < edge.size; ++i) {
    const int member = edge.members[i];
    total += momenta_[member];
    pt_sum += nodes_[member].pt;
    eta_sum += nodes_[member].eta;
    visible += nodes_[member].kind != kMetNode;
    for (int j = 0; j < i; ++j) distance_sum += distance(member, edge.members[j]);
  }
  features[0] = static_cast<float>(edge.size);
  features[1] = static_cast<float>(total.mass());
  features[2] = static_cast<float>(pt_sum);
  features[3] = static_cast<float>(eta_sum / visible);
  features[4] = static_cast<float>(distance_sum / (visible * (visible - 1) / 2));
}

void Hypergraph::write(float* node_features, float* edge_features, std::int32_t* edge_sizes,
                       std::int32_t* members) {
  momenta_.clear();
  for (const Node& n : nodes_) momenta_.push_back(FourVector::from(n.pt, n.eta, n.phi, n.mass));
  for (int i = 0; i < n_nodes(); ++i) write_node(i, node_features + i * kNodeFeatures);
  for (const Edge& edge : edges_) {
    write_edge(edge, edge_features);
    edge_features += kEdgeFeatures;
    *edge_sizes++ = edge.size;
    members = std::copy_n(edge.members.begin(), edge.size, members);
  }
}

}  // namespace fourtop::hypergraph
