#pragma once

#include <Pythia8/Basics.h>

namespace fourtop {

/// Picks one of several independent tries, each with a chance in proportion to its promise.
///
/// The winner weighs the mean promise over its own. Then the expectation of any weighted quantity
/// is that of a single plain try, however poor the promises are, provided that none is zero.
class Lottery {
 public:
  /// Whether this try is the winner so far.
  bool enter(double promise, Pythia8::Rndm& random) {
    ++tries_;
    total_ += promise;
    const bool wins = promise > 0 && random.flat() * total_ <= promise;
    if (wins) best_ = promise;
    return wins;
  }

  int tries() const { return tries_; }
  double promise() const { return best_; }
  double weight() const { return best_ > 0 ? total_ / (tries_ * best_) : 0; }

 private:
  int tries_ = 0;
  double total_ = 0, best_ = 0;
};

}  // namespace fourtop
