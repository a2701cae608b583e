#pragma once

#include <memory>
#include <string>
#include <vector>

class DelphesFactory;
class ExRootTreeBranch;
class TObjArray;

namespace fourtop {

/// Where a generator's event goes.
struct DetectorInput {
  DelphesFactory* factory;
  TObjArray *all_particles, *stable_particles, *partons;  // from which every Delphes card starts
  ExRootTreeBranch *event, *weights, *hard_particles;
};

/// What is made to happen in the detector, and not left to chance.
struct Forcing {
  bool many_tags = false;
  bool needs_every_lepton = false;  // of the prompt ones, to be selected
  bool flip = false;
  int faking_hadron = -1;  // an entry of `all_particles`
};

/// Runs Delphes on events in memory, and writes the leaves that an analysis reads.
class Detector {
 public:
  /// The cards are read in turn, so a later one can change what an earlier one has set.
  Detector(const std::vector<std::string>& cards, const std::string& output, int seed);
  ~Detector();

  /// Empties the input, for the next event.
  const DetectorInput& clear();
  /// Gives the weight that makes up for the forcing; 0 if the event does not allow it.
  double reconstruct(const Forcing& forcing);
  void store();
  void finish();

  /// What the card will do to an event, for those who guess ahead.
  double isolation_cone() const;
  double flavour_cone() const;
  double tag_chance(int flavour, double pt, double eta) const;
  double flip_chance(double pt, double eta) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fourtop
