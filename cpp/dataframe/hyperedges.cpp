#include "dataframe/columns.hpp"
#include "dataframe/graph.hpp"

namespace fourtop {
namespace {

using ROOT::RVecF, ROOT::RVecI;

template <class Vector, class Item>
auto whole(std::vector<Item> Graph::* member) {
  return std::function(
      [member](const Graph& g) { return Vector((g.*member).begin(), (g.*member).end()); });
}

auto edge_feature(int index) {
  return std::function([index](const Graph& graph) {
    RVecF values(graph.edge_sizes.size());
    for (std::size_t edge = 0; edge < values.size(); ++edge) {
      values[edge] = graph.edge_features[edge * hypergraph::kEdgeFeatures + index];
    }
    return values;
  });
}

}  // namespace

RNode define_hyperedges(RNode frame, const hypergraph::EdgeRules& rules,
                        const std::string& prefix) {
  const std::string objects = hidden("objects_" + prefix), graph = new_hidden();
  if (!frame.HasColumn(objects)) {
    throw std::runtime_error(
        "hyperedges need objects; call define_objects first, with this prefix");
  }
  const auto scheme = hypergraph::Scheme::paper(rules.pair_radius, rules.triplet_radius);
  frame = define_from<Graph, Objects>(frame, graph, objects, [scheme](const Objects& selected) {
    Graph made;
    hypergraph::EdgeFinder finder(scheme.rules);
    if (selected.n_jets() > 0) made.build(selected, scheme, finder);  // features are divided by H_T
    return made;
  });
  frame = define_from(frame, prefix + "node_features", graph, whole<RVecF>(&Graph::node_features));
  frame = define_from(frame, prefix + "edge_size", graph, whole<RVecI>(&Graph::edge_sizes));
  frame = define_from(frame, prefix + "edge_members", graph, whole<RVecI>(&Graph::members));
  int index = 1;  // the first feature is the size
  for (const char* name : {"edge_mass", "edge_pt_sum", "edge_eta", "edge_distance"}) {
    frame = define_from(frame, prefix + name, graph, edge_feature(index++));
  }
  return frame;
}

}  // namespace fourtop
