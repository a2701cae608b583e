// A trained H-GNN as a column of any RDataFrame over Delphes trees. It needs no torch.
//
//   auto scored = fourtop::define_score(frame, "score", "out/models/hgnn.safetensors");
#pragma once

#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <memory>
#include <string>
#include <vector>

namespace fourtop {

/// Copies share one model, and any number of threads may call it at once.
class Tagger {
 public:
  /// Throws std::runtime_error unless the file is a model of `hgnn` or `hgnn-paper`.
  explicit Tagger(const std::string& model_path);

  /// Delphes' names for the arguments below.
  static std::vector<std::string> columns();

  /// From the fold's networks that never saw the event. NaN outside the model's signal regions.
  double operator()(const ROOT::RVecF& jet_pt, const ROOT::RVecF& jet_eta,
                    const ROOT::RVecF& jet_phi, const ROOT::RVecF& jet_mass,
                    const ROOT::RVecU& jet_btag, const ROOT::RVecF& electron_pt,
                    const ROOT::RVecF& electron_eta, const ROOT::RVecF& electron_phi,
                    const ROOT::RVecF& electron_isolation, const ROOT::RVecI& electron_charge,
                    const ROOT::RVecF& muon_pt, const ROOT::RVecF& muon_eta,
                    const ROOT::RVecF& muon_phi, const ROOT::RVecF& muon_isolation,
                    const ROOT::RVecI& muon_charge, const ROOT::RVecF& met,
                    const ROOT::RVecF& met_phi) const;

 private:
  class Engine;
  std::shared_ptr<Engine> engine_;
};

/// `frame.Define(name, Tagger(model_path), Tagger::columns())`, compiled ahead.
ROOT::RDF::RNode define_score(ROOT::RDF::RNode frame, const std::string& name,
                              const std::string& model_path);

}  // namespace fourtop
