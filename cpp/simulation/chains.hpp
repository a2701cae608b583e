// The two ways to a chunk's tree. Each works in a folder that fourtop.simulation has filled, and
// leaves events.root there.
#pragma once

#include <string>
#include <vector>

#include "simulation/counts.hpp"

namespace fourtop {

/// Takes events.lhe through Pythia, as pythia.cmnd says, and through Delphes.
ChunkCounts shower_and_detect(const std::vector<std::string>& detector_cards);

/// Takes the HepMC events on standard input, of version 2 or 3, through Delphes.
ChunkCounts detect_hepmc(int version, int seed, const std::vector<std::string>& detector_cards);

}  // namespace fourtop
