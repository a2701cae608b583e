#include <cmath>
#include <limits>
#include <mutex>

#include "dataframe/columns.hpp"
#include "dataframe/graph.hpp"
#include "dataframe/model_file.hpp"
#include "event/key.hpp"
#include "network/network.hpp"

namespace fourtop {
namespace {

/// The memory of one call. A finished call leaves it for the next.
struct Workspace {
  hypergraph::EdgeFinder finder;
  network::Network<float> network;
  Objects objects{};
  Graph graph{};
};

/// Any number of threads may call it at once.
class Tagger {
 public:
  explicit Tagger(const std::string& path) : model_(read_model_file(path)) {}

  const Selection& selection() const { return model_.selection; }

  double score(const Event& event) {
    std::unique_ptr<Workspace> w = take_workspace();
    model_.selection.select_objects(event, w->objects);
    const int region = model_.selection.signal_index(model_.selection.region_of(w->objects));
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
    Graph& g = w.graph;
    g.build(w.objects, model_.scheme, w.finder);
    const std::int64_t nodes[] = {0, std::ssize(g.node_features) / model_.shape.node_features},
                       edges[] = {0, std::ssize(g.edge_sizes)},
                       members[] = {0, std::ssize(g.members)}, only_event[] = {0};
    const network::Dataset dataset{1,
                                   nodes,
                                   edges,
                                   members,
                                   g.node_features.data(),
                                   g.edge_features.data(),
                                   g.edge_sizes.data(),
                                   g.members.data()};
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

}  // namespace

RNode define_score(RNode frame, const std::string& name, const std::string& model_path,
                   const Input& input) {
  const auto tagger = std::make_shared<Tagger>(model_path);
  const std::string event = new_hidden();
  return define_from<double, OwnedEvent>(
      define_event(frame, event, input, tagger->selection()), name, event,
      [tagger](const OwnedEvent& read) { return tagger->score(read.event()); });
}

}  // namespace fourtop
