// The looser multilepton selection of the BSM study.
#pragma once

#include "event/selection.hpp"

namespace fourtop::bsm {

/// Regions 2SSDL and 3L.
Selection selection(int btag_bit = 0);

}  // namespace fourtop::bsm
