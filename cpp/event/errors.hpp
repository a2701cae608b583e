#pragma once

#include <stdexcept>

namespace fourtop {

/// A fault in a file that is read or written. The message is meant for the user.
struct DataError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace fourtop
