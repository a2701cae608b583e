#include "network/network.hpp"

#include <mutex>

#include "bindings/bindings.hpp"

namespace fourtop::bindings {
namespace {

using namespace network;

/// Checks the arrays once, and keeps them alive.
struct OwnedDataset {
  Array<std::int64_t> nodes, edges, slots;
  Array<float> node_features, edge_features;
  Array<std::int32_t> sizes, members;
  Dataset view{};

  explicit OwnedDataset(py::handle graphs)
      : nodes(graphs.attr("node_offsets")),
        edges(graphs.attr("edge_offsets")),
        slots(graphs.attr("member_offsets")),
        node_features(graphs.attr("node_features")),
        edge_features(graphs.attr("edge_features")),
        sizes(graphs.attr("edge_sizes")),
        members(graphs.attr("members")) {
    require(nodes.size() > 0 && edges.size() == nodes.size() && slots.size() == nodes.size() &&
                node_features.ndim() == 2 && edge_features.ndim() == 2 &&
                edge_features.shape(0) == sizes.size(),
            "the hypergraphs' arrays do not match in size");
    view = {nodes.size() - 1,     nodes.data(),         edges.data(), slots.data(),
            node_features.data(), edge_features.data(), sizes.data(), members.data()};
    check(view, node_features.shape(0), sizes.size(), members.size());
  }
};

template <class T>
class BoundNetwork {
 public:
  BoundNetwork(int node_features, int edge_features, int width, int depth)
      : network_({node_features, edge_features, width, depth}) {}

  Array<T> logits(Array<T> parameters, Array<T> standardisation, const OwnedDataset& data,
                  Array<std::int64_t> events, int threads) {
    const Model<T> model = checked(parameters, standardisation, data, threads);
    Array<T> logits(events.size());
    T* out = logits.mutable_data();
    without_gil([&] { network_.logits(model, data.view, span(events), out, threads); });
    return logits;
  }

  double loss(Array<T> parameters, Array<T> standardisation, const OwnedDataset& data,
              Array<std::int64_t> events, Array<float> labels, Array<float> weights, double dropout,
              std::uint32_t seed, Array<T> gradient, int threads) {
    const Model<T> model = checked(parameters, standardisation, data, threads);
    require(labels.size() == data.view.n_events && weights.size() == data.view.n_events,
            "there must be a label and a weight for each event");
    require(gradient.size() == parameters.size(), "the gradient has the wrong size");
    require(dropout >= 0 && dropout < 1, "dropout must be in [0, 1)");
    T* out = gradient.mutable_data();
    return without_gil([&] {
      return network_.loss(model, data.view, span(events), {labels.data(), weights.data()},
                           conv::make_dropout(dropout, seed), out, threads);
    });
  }

 private:
  static std::span<const std::int64_t> span(const Array<std::int64_t>& events) {
    return {events.data(), static_cast<std::size_t>(events.size())};
  }

  Model<T> checked(const Array<T>& parameters, const Array<T>& standardisation,
                   const OwnedDataset& data, int threads) const {
    const Shape shape = network_.layout().shape;
    require(threads > 0, "threads must be positive");
    require(parameters.size() == network_.layout().size &&
                standardisation.size() == 2 * (shape.node_features + shape.edge_features),
            "the parameters do not fit the network");
    require(data.node_features.shape(1) == shape.node_features &&
                data.edge_features.shape(1) == shape.edge_features,
            "the hypergraphs' features do not fit the network");
    return {parameters.data(), standardisation.data()};
  }

  template <class Work>
  auto without_gil(Work work) {
    const py::gil_scoped_release unlocked;
    const std::lock_guard lock(mutex_);
    return work();
  }

  Network<T> network_;
  std::mutex mutex_;
};

template <class T>
void register_as(py::module_& module, const char* name) {
  using py::arg;
  py::class_<BoundNetwork<T>>(module, name)
      .def(py::init<int, int, int, int>())
      .def("logits", &BoundNetwork<T>::logits)
      .def("loss", &BoundNetwork<T>::loss, arg(), arg(), arg(), arg(), arg(), arg(), arg(), arg(),
           arg().noconvert(), arg());
}

}  // namespace

void register_network(py::module_& module) {
  py::class_<OwnedDataset>(module, "Dataset").def(py::init<py::handle>());
  register_as<float>(module, "Network32");
  register_as<double>(module, "Network64");
}

}  // namespace fourtop::bindings
