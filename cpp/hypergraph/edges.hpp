// The three kinds of hyperedge of one event.
#pragma once

#include <array>
#include <string>

#include "event/objects.hpp"

namespace fourtop::hypergraph {

/// Triplets grow as the cube of the number of jets: this many objects can give a million edges.
inline constexpr int kMaxObjects = 250;

inline std::string too_many_objects() {
  return "an event has more than " + std::to_string(kMaxObjects) +
         " selected jets and leptons, the limit for a hypergraph";
}

inline constexpr double kWMass = 80.4, kTopMass = 173;

struct EdgeRules {
  double pair_radius = 1.5;     // between the two members of a pair
  double triplet_radius = 2.5;  // between a b jet and each light jet of a triplet
  bool pairs_leptons_with_met = false;
  bool asks_for_top_masses = false;  // of a triplet, and a W's of its light jets
};

/// Nodes are numbered in the order b jets, light jets, leptons, MET.
struct Edge {
  static constexpr std::uint8_t kNone = 255;

  std::array<std::uint8_t, 4> members;  // MET comes after the others, and kNone after that
  float mean_distance;                  // over the pairs of members other than MET

  int size() const { return 2 + (members[2] != kNone) + (members[3] != kNone); }
};

/// Reuse one object for many events.
class EdgeFinder {
 public:
  explicit EdgeFinder(EdgeRules rules = {});

  /// The result is valid until the next call. There are at most kMaxObjects jets and leptons.
  std::span<const Edge> find(const Objects& objects);

 private:
  /// Pairs of nodes lie in a triangle, so that one loop covers those of any event.
  static int place(int lower, int higher) { return higher * (higher - 1) / 2 + lower; }

  Edge* add_pairs(const Objects& objects, Edge* out);
  Edge* add_hadronic_tops(const Objects& objects, Edge* out) const;
  Edge* add_leptonic_tops(const Objects& objects, Edge* out) const;

  EdgeRules rules_;
  std::vector<std::array<std::uint8_t, 4>> pairs_;
  std::vector<double> distances_;
  std::vector<Edge> edges_;
};

}  // namespace fourtop::hypergraph
