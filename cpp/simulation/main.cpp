// Makes one chunk's tree; chains.hpp says from what. fourtop.simulation runs it as one of:
//
//   fourtop-shower CARD...                       Les Houches events
//   fourtop-shower --hepmc VERSION SEED CARD...  HepMC events
//   fourtop-shower --check CARD...               only sets up the detector
//   fourtop-shower --describe                    says what it was built with

#include <Pythia8/Pythia.h>
#include <TROOT.h>

#include <iostream>

#include "simulation/chains.hpp"
#include "simulation/detector.hpp"

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  try {
    if (mode == "--describe") {
      std::cout << "pythia " << PYTHIA_VERSION << "\ndelphes " FOURTOP_DELPHES_VERSION
                << "\nroot " ROOT_RELEASE "\ncards " FOURTOP_DELPHES_CARDS "\n";
    } else if (mode == "--check") {
      fourtop::Detector({argv + 2, argv + argc}, "events.root", 1).finish();
    } else if (mode == "--hepmc" && argc > 4) {
      fourtop::detect_hepmc(std::stoi(argv[2]), std::stoi(argv[3]), {argv + 4, argv + argc})
          .write();
    } else {
      fourtop::shower_and_detect({argv + 1, argv + argc}).write();
    }
  } catch (const std::exception& error) {
    std::cout << "Error: " << error.what() << std::endl;
    return 1;
  }
}
