#pragma once

#include <cstdint>

#include "event/objects.hpp"

namespace fourtop {

/// A hash of the raw reconstructed kinematics, so it survives hadd, thinning and renaming.
/// Stored models send events to folds by it: a change here is a change of their format.
std::uint64_t event_key(const Event& event);

}  // namespace fourtop
