#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "event/objects.hpp"

class TFile;
class TTree;

namespace fourtop {

/// What the detector saw in one entry, and the generator's weight.
struct Reconstructed {
  std::vector<Jet> jets;
  std::vector<Lepton> leptons;
  Met met{};
  float weight = 0;

  Event event() const { return {jets, leptons, met}; }
};

/// What only the simulation knows. It is read for stored events alone.
struct Truth {
  std::vector<std::int32_t> jet_flavours;  // -1 where the file has none
  std::vector<float> weights;
  float four_top_mass = 0;                 // NaN where the file has no four generated tops
  std::array<float, 4> top_pair_masses{};  // of each top with each antitop; NaN likewise
};

/// One open Delphes file, read without libDelphes. Every fault is a DataError that names it.
class DelphesFile {
 public:
  explicit DelphesFile(std::string path);
  ~DelphesFile();

  std::int64_t n_entries() const;
  void read(std::int64_t entry, Reconstructed& out);
  void read(std::int64_t entry, Truth& out);

 private:
  struct Leaves;

  void open();
  template <class Out>
  void read_naming_faults(std::int64_t entry, Out& out);

  std::string path_;
  std::unique_ptr<TFile> file_;
  TTree* tree_ = nullptr;
  std::unique_ptr<Leaves> leaves_;
};

}  // namespace fourtop
