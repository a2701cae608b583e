#include "event/operations.hpp"

#include <map>
#include <numeric>
#include <stdexcept>

#include "event/columns.hpp"

namespace fourtop::expression {
namespace {

using Terms = std::vector<Term>;

struct Elementwise {
  std::size_t arity;
  double (*of)(const double* x);
};

#define FOURTOP_OF(arity, value) {arity, [](const double* x) -> double { return value; }}
const std::multimap<std::string, Elementwise> kElementwise{
    {"!", FOURTOP_OF(1, !x[0])},
    {"-", FOURTOP_OF(1, -x[0])},
    {"+", FOURTOP_OF(1, x[0])},
    {"*", FOURTOP_OF(2, x[0] * x[1])},
    {"/", FOURTOP_OF(2, x[0] / x[1])},
    {"+", FOURTOP_OF(2, x[0] + x[1])},
    {"-", FOURTOP_OF(2, x[0] - x[1])},
    {"<", FOURTOP_OF(2, x[0] < x[1])},
    {">", FOURTOP_OF(2, x[0] > x[1])},
    {"<=", FOURTOP_OF(2, x[0] <= x[1])},
    {">=", FOURTOP_OF(2, x[0] >= x[1])},
    {"==", FOURTOP_OF(2, x[0] == x[1])},
    {"!=", FOURTOP_OF(2, x[0] != x[1])},
    {"&&", FOURTOP_OF(2, x[0] && x[1])},
    {"||", FOURTOP_OF(2, x[0] || x[1])},
    {"abs", FOURTOP_OF(1, std::abs(x[0]))},
    {"fabs", FOURTOP_OF(1, std::abs(x[0]))},
    {"sqrt", FOURTOP_OF(1, std::sqrt(x[0]))},
    {"exp", FOURTOP_OF(1, std::exp(x[0]))},
    {"log", FOURTOP_OF(1, std::log(x[0]))},
    {"sin", FOURTOP_OF(1, std::sin(x[0]))},
    {"cos", FOURTOP_OF(1, std::cos(x[0]))},
    {"sinh", FOURTOP_OF(1, std::sinh(x[0]))},
    {"cosh", FOURTOP_OF(1, std::cosh(x[0]))},
    {"pow", FOURTOP_OF(2, std::pow(x[0], x[1]))},
    {"min", FOURTOP_OF(2, std::min(x[0], x[1]))},
    {"max", FOURTOP_OF(2, std::max(x[0], x[1]))},
    {"DeltaPhi", FOURTOP_OF(2, principal_angle(x[1] - x[0]))},
    {"DeltaR", FOURTOP_OF(4, delta_r(x[0], principal_angle(x[2]), x[1], principal_angle(x[3])))}};
#undef FOURTOP_OF

const Values& filled(const Values& list) {
  if (list.empty()) throw std::out_of_range("an empty list has no Min, Max or Mean");
  return list;
}

double sum(const Values& list) { return std::accumulate(list.begin(), list.end(), 0.0); }

const std::map<std::string, double (*)(const Values&)> kReductions{
    {"Sum", sum},
    {"Min", [](const Values& x) { return std::ranges::min(filled(x)); }},
    {"Max", [](const Values& x) { return std::ranges::max(filled(x)); }},
    {"Mean", [](const Values& x) { return sum(x) / filled(x).size(); }},
    {"Any", [](const Values& x) -> double { return std::ranges::count(x, 0) < std::ssize(x); }},
    {"All", [](const Values& x) -> double { return std::ranges::count(x, 0) == 0; }},
    {".size", [](const Values& x) -> double { return x.size(); }}};

/// Calls `visit` with the arguments' values for each entry of the lists among them, or once.
template <class Visit>
void for_each_entry(const Terms& arguments, const Objects& objects, Visit visit) {
  std::vector<Values> values;
  std::optional<std::size_t> size;
  for (const Term& argument : arguments) {
    values.push_back(argument.of(objects));
    if (!argument.is_list) continue;
    if (size && size != values.back().size()) throw std::out_of_range("its lists differ in length");
    size = values.back().size();
  }
  Values row(arguments.size());
  for (std::size_t i = 0; i < size.value_or(1); ++i) {
    for (std::size_t k = 0; k < row.size(); ++k) row[k] = values[k][arguments[k].is_list ? i : 0];
    visit(row.data());
  }
}

Term elementwise(Elementwise function, const Terms& arguments) {
  return {[=](const Objects& objects) {
            Values out;
            for_each_entry(arguments, objects, [&](const double* x) {
              if (std::isnan(out.emplace_back(function.of(x)))) {
                throw std::out_of_range("a value is not a number");
              }
            });
            return out;
          },
          std::ranges::any_of(arguments, &Term::is_list)};
}

/// Only the branch that is taken is computed, so the other may ask for a missing object.
Term choice(const Term& condition, const Term& yes, const Term& no) {
  return {[=](const Objects& o) { return (condition.of(o)[0] ? yes : no).of(o); }, yes.is_list};
}

Term masked(const Terms& list_and_mask) {
  return {[=](const Objects& objects) {
            Values out;
            for_each_entry(list_and_mask, objects, [&](const double* x) {
              if (x[1]) out.push_back(x[0]);
            });
            return out;
          },
          true};
}

/// Of a list, an index, and perhaps a fallback.
Term entry(const Terms& arguments) {
  return {[=](const Objects& objects) -> Values {
    const Values list = arguments[0].of(objects);
    const double index = arguments[1].of(objects)[0];
    if (index >= 0 && index < list.size()) return {list[static_cast<std::size_t>(index)]};
    if (arguments.size() == 3) return arguments[2].of(objects);
    throw std::out_of_range("an index lies beyond its " + std::to_string(list.size()) + " objects");
  }};
}

Term invariant_mass(const Terms& arguments) {
  return {[=](const Objects& objects) -> Values {
    FourVector total;
    for_each_entry(arguments, objects,
                   [&](const double* x) { total += FourVector::massive(x[0], x[1], x[2], x[3]); });
    return {total.mass()};
  }};
}

}  // namespace

Term constant(double value) {
  return {[value](const Objects&) { return Values{value}; }};
}

std::optional<Term> column(const std::string& name) {
  std::optional<Term> found;
  const auto number = [&](const char* own, auto get) {
    if (own == name) found = Term{[get](const Objects& o) { return Values(1, get(o)); }};
  };
  const auto list = [&]<class Object, class Field>(const char* own, Field Object::* field) {
    const auto values = [field](const Objects& objects) {
      Values out;
      for (const Object& object : ranked<Object>(objects)) out.push_back(object.*field);
      return out;
    };
    if (own == name) found = Term{values, true};
  };
  for_each_column(number, list);
  return found;
}

Term call(const std::string& name, const Terms& arguments) {
  std::string kinds;  // It has an n for each number, and an l for each list.
  for (const Term& argument : arguments) kinds += argument.is_list ? 'l' : 'n';

  if (name == "?:" && (kinds == "nnn" || kinds == "nll")) {
    return choice(arguments[0], arguments[1], arguments[2]);
  }
  if ((name == "&&" || name == "||") && kinds == "nn") {
    const Term second = call("!=", {arguments[1], constant(0)});
    return name == "&&" ? choice(arguments[0], second, constant(0))
                        : choice(arguments[0], constant(1), second);
  }
  if (name == "[]" && kinds == "ll") return masked(arguments);
  if ((name == "[]" || name == ".at") && (kinds == "ln" || kinds == "lnn")) return entry(arguments);
  if (name == "InvariantMass" && (kinds == "llll" || kinds == "llln")) {
    return invariant_mass(arguments);
  }
  if (kReductions.contains(name) && kinds == "l") {
    return {[reduce = kReductions.at(name), list = arguments[0]](const Objects& objects) {
      return Values{reduce(list.of(objects))};
    }};
  }
  for (auto [each, end] = kElementwise.equal_range(name); each != end; ++each) {
    if (each->second.arity == arguments.size()) return elementwise(each->second, arguments);
  }
  std::string given;
  for (const char kind : kinds) {
    given += std::string(given.empty() ? "" : ", ") + (kind == 'l' ? "list" : "number");
  }
  throw std::invalid_argument("a cut has no " + name + " of (" + given + ")");
}

}  // namespace fourtop::expression
