// What the parts of a cut expression compute. Whether a part is a list is known before any event.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "event/objects.hpp"

namespace fourtop::expression {

/// A number has one entry.
using Values = std::vector<double>;

/// Its function throws std::out_of_range for an event that lacks what it reads.
struct Term {
  std::function<Values(const Objects&)> of;
  bool is_list = false;
};

Term constant(double value);

/// Nothing if there is none of that name.
std::optional<Term> column(const std::string& name);

/// An operator such as "<=", or a function. An index is "[]", a choice "?:", and a method has its
/// list as the first argument. Throws std::invalid_argument if none takes these arguments.
Term call(const std::string& name, const std::vector<Term>& arguments);

}  // namespace fourtop::expression
