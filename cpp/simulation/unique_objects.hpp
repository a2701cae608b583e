#pragma once

#include "simulation/card.hpp"

namespace fourtop {

/// Does the work of a UniqueObjectFinder: keeps the objects that share nothing with one that was
/// kept from an earlier list. Delphes compares every pair of their parts, which takes a third of
/// its time; this looks each part up once.
void keep_unique_objects(DelphesModule& finder);

}  // namespace fourtop
