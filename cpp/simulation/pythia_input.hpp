// Hands Pythia's events to the detector.
#pragma once

#include <Pythia8/Pythia.h>

#include "simulation/detector.hpp"

namespace fourtop {

/// Pythia's entry i becomes entry i - 1 of `all_particles`.
void fill_particles(const DetectorInput& input, const Pythia8::Event& event);

/// `weight` goes to Event.Weight, and its products with `ratios` to Weight.Weight. Particle gets
/// what the collision made, and the decays of its resonances, before any shower.
void fill_truth(const DetectorInput& input, const Pythia8::Pythia& pythia, long number,
                double weight, const std::vector<double>& ratios);

}  // namespace fourtop
