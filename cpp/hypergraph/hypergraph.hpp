// The hypergraph of one event: its nodes, its three kinds of hyperedge, and their features.
#pragma once

#include <array>

#include "event/kinematics.hpp"
#include "event/objects.hpp"

namespace fourtop::hypergraph {

inline constexpr int kNodeFeatures = 12;
inline constexpr int kEdgeFeatures = 5;
/// Triplets grow as the cube of the number of jets: this many nodes can give a million edges.
inline constexpr int kMaxNodes = 256;

struct Radii {
  double pair = 1.5;     // between the two members of a pair
  double triplet = 2.5;  // between a b jet and each light jet of a triplet
};

/// Nodes come in the order b jets, light jets, leptons, MET. Reuse one object for many events.
class Hypergraph {
 public:
  explicit Hypergraph(Radii radii = {}) : radii_(radii) {}

  /// Finds the edges. `objects` has at most kMaxNodes - 1 members and outlives the calls below.
  void connect(const Objects& objects);

  int n_nodes() const { return static_cast<int>(nodes_.size()); }
  int n_edges() const { return static_cast<int>(edges_.size()); }
  int n_members() const { return n_members_; }

  /// Writes the features row by row, the size of each edge, and the edges' nodes end to end.
  void write(float* node_features, float* edge_features, std::int32_t* edge_sizes,
             std::int32_t* members);

 private:
  enum Kind { kBJet, kLightJet, kElectronNode, kMuonNode, kMetNode };

  struct Node {
    double pt, eta, phi, mass;
    Kind kind;
    int charge;
  };

  struct Edge {
    std::array<std::uint8_t, 4> members;
    int size;
  };

  double distance(int a, int b) const { return distances_[a * n_nodes() + b]; }
  void add_edge(std::initializer_list<int> members);
  void add_nodes(const Objects& objects);
  void add_pairs();
  void add_hadronic_tops(int n_b_jets, int n_jets);
  void add_leptonic_tops(int n_b_jets, int n_jets);
  void write_node(int index, float* features) const;
  void write_edge(const Edge& edge, float* features) const;

  Radii radii_;
  double ht_ = 0;
  int n_members_ = 0;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<double> distances_;
  std::vector<FourVector> momenta_;
};

}  // namespace fourtop::hypergraph
