// Whether two objects are close is a coin toss that a branch would mispredict. So each candidate is
// written, and kept by moving on from it.
#include "hypergraph/edges.hpp"

#include "event/kinematics.hpp"
#include "hypergraph/elementary.hpp"

namespace fourtop::hypergraph {
namespace {

Edge edge_of(int a, int b, int c, int d, double mean_distance) {
  using Byte = std::uint8_t;
  return {{Byte(a), Byte(b), Byte(c), Byte(d)}, static_cast<float>(mean_distance)};
}

/// Fills the triangle row by row. A row's last group spills into the next, which then replaces it.
FOURTOP_CLONED void find_distances(const Objects& objects, double* __restrict row) {
  double etas[kMaxObjects + kGroup], phis[kMaxObjects + kGroup];
  int n = 0;
  objects.for_each([&](const auto& object) {
    etas[n] = object.eta;
    phis[n++] = principal_angle(object.phi);
  });
  std::fill_n(etas + n, kGroup, 0.0);
  std::fill_n(phis + n, kGroup, 0.0);
  for (int higher = 1; higher < n; row += higher++) {
    for (int group = 0; group < higher; group += kGroup) {
#pragma omp simd simdlen(kGroup)
      for (int lane = 0; lane < kGroup; ++lane) {
        row[group + lane] =
            delta_r(etas[group + lane], phis[group + lane], etas[higher], phis[higher]);
      }
    }
  }
}

Edge* keep_top_like(const Objects& objects, Edge* begin, Edge* end) {
  constexpr double kWWindow = 25, kTopWindow = 50;
  thread_local std::vector<FourVector> jets;
  jets.clear();
  for (const auto* kind : {&objects.b_jets, &objects.light_jets}) {
    for (const Jet& j : *kind) jets.push_back(FourVector::massive(j.pt, j.eta, j.phi, j.mass));
  }
  return std::remove_if(begin, end, [](const Edge& edge) {
    FourVector sum = jets[edge.members[1]];
    return std::abs((sum += jets[edge.members[2]]).mass() - kWMass) >= kWWindow ||
           std::abs((sum += jets[edge.members[0]]).mass() - kTopMass) >= kTopWindow;
  });
}

}  // namespace

EdgeFinder::EdgeFinder(EdgeRules rules) : rules_(rules) {
  for (int higher = 0; higher < kMaxObjects; ++higher) {
    for (int lower = 0; lower < higher; ++lower) {
      pairs_.push_back(edge_of(lower, higher, Edge::kNone, Edge::kNone, 0).members);
    }
  }
  distances_.resize(pairs_.size() + kGroup);
}

std::span<const Edge> EdgeFinder::find(const Objects& objects) {
  const int n_light = objects.n_all_jets() - objects.n_b_jets();
  const std::size_t most = place(0, objects.n_all_jets() + objects.n_leptons()) +
                           objects.n_b_jets() * place(0, n_light) + 2 * objects.n_leptons();
  if (edges_.size() < most) edges_.resize(most);
  Edge* end = add_pairs(objects, edges_.data());
  if (rules_.pairs_leptons_with_met) {
    const int met = objects.n_all_jets() + objects.n_leptons();
    for (int lepton = objects.n_all_jets(); lepton < met; ++lepton) {
      *end++ = edge_of(lepton, met, Edge::kNone, Edge::kNone, 0);
    }
  }
  Edge* const triplets = end;
  end = add_hadronic_tops(objects, end);
  if (rules_.asks_for_top_masses) end = keep_top_like(objects, triplets, end);
  return {edges_.data(), add_leptonic_tops(objects, end)};
}

Edge* EdgeFinder::add_pairs(const Objects& objects, Edge* out) {
  const int n_pairs = place(0, objects.n_all_jets() + objects.n_leptons());
  const auto* pairs = pairs_.data();
  double* distances = distances_.data();
  find_distances(objects, distances);
  const double radius = rules_.pair_radius;
  for (int i = 0; i < n_pairs; ++i) {
    *out = {pairs[i], static_cast<float>(distances[i])};
    out += distances[i] < radius;
  }
  return out;
}

Edge* EdgeFinder::add_hadronic_tops(const Objects& objects, Edge* out) const {
  const int n_b_jets = objects.n_b_jets(), n_jets = objects.n_all_jets();
  const auto* pairs = pairs_.data();
  const double* distances = distances_.data();
  std::array<int, kMaxObjects> near;
  for (int b = 0; b < n_b_jets; ++b) {
    int n_near = 0;
    for (int light = n_b_jets; light < n_jets; ++light) {
      near[n_near] = light;
      n_near += distances[place(b, light)] < rules_.triplet_radius;
    }
    for (int i = 0; i < place(0, n_near); ++i) {
      const int j = near[pairs[i][0]], k = near[pairs[i][1]];
      const double sum = distances[place(b, j)] + distances[place(b, k)] + distances[place(j, k)];
      *out++ = edge_of(b, j, k, Edge::kNone, sum * (1.0 / 3));
    }
  }
  return out;
}

Edge* EdgeFinder::add_leptonic_tops(const Objects& objects, Edge* out) const {
  const int n_b_jets = objects.n_b_jets(), met = objects.n_all_jets() + objects.n_leptons();
  if (n_b_jets == 0) return out;
  for (int lepton = objects.n_all_jets(); lepton < met; ++lepton) {
    const double* to = &distances_[place(0, lepton)];
    if (n_b_jets == 1) {
      *out++ = edge_of(lepton, 0, met, Edge::kNone, to[0]);
      continue;
    }
    int nearer = to[1] < to[0], further = 1 - nearer;
    for (int b = 2; b < n_b_jets; ++b) {
      const int wins = to[b] < to[nearer], places = to[b] < to[further];
      further += wins * (nearer - b) + places * (b - further);
      nearer += wins * (b - nearer);
    }
    const double between = distances_[place(std::min(nearer, further), std::max(nearer, further))];
    *out++ =
        edge_of(lepton, nearer, further, met, (to[nearer] + to[further] + between) * (1.0 / 3));
  }
  return out;
}

}  // namespace fourtop::hypergraph
