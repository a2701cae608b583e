#include <span>

#include "bindings/bindings.hpp"
#include "likelihood/newton.hpp"

namespace fourtop::bindings {
namespace {

using likelihood::kParts, likelihood::Model;

template <class T>
std::vector<T> flat(const py::dict& arrays, const char* name, py::ssize_t size = -1) {
  const auto array = py::array_t<T, py::array::c_style | py::array::forcecast>(arrays[name]);
  require(size < 0 || array.size() == size, "the model's arrays do not fit each other");
  return {array.data(), array.data() + array.size()};
}

std::vector<likelihood::Entry> sparse(const double* row, int size) {
  std::vector<likelihood::Entry> entries;
  for (int i = 0; i < size; ++i) {
    if (row[i] != 0) entries.push_back({i, row[i]});
  }
  return entries;
}

void add_terms(Model& m, const py::dict& arrays) {
  const auto parts = flat<int>(arrays, "parts");
  const int count = parts.size(), n_rows = 1 + 2 * m.n_shapes;
  const auto histograms = flat<double>(arrays, "histograms", count * n_rows * m.n_bins);
  const auto polynomials = flat<double>(arrays, "polynomials", count * m.n_monomials);
  const auto logs = flat<double>(arrays, "log_factors", count * m.n_nuisances);
  for (int t = 0; t < count; ++t) {
    require(parts[t] >= 0 && parts[t] < kParts, "a term belongs to no part");
    likelihood::Term term{static_cast<likelihood::Part>(parts[t]),
                          {},
                          {},
                          sparse(polynomials.data() + t * m.n_monomials, m.n_monomials),
                          sparse(logs.data() + t * m.n_nuisances, m.n_nuisances)};
    require(term.log_factors.empty() || term.log_factors[0].index >= m.n_shapes,
            "a shape's nuisance has a factor");
    const auto row = [&](int index) {
      return std::span(histograms).subspan((t * n_rows + index) * m.n_bins, m.n_bins);
    };
    const auto append = [&](int index) {
      std::ranges::copy(row(index), std::back_inserter(term.histogram));
      term.histogram.resize(term.histogram.size() + m.row_size() - m.n_bins);
    };
    const auto is_zero = [&](int index) { return std::ranges::count(row(index), 0) == m.n_bins; };
    append(0);
    for (int j = 0; j < m.n_shapes; ++j) {
      const int odd = 1 + j, even = odd + m.n_shapes;
      if (is_zero(odd) && is_zero(even)) continue;
      term.shapes.push_back(j);
      append(odd);
      append(even);
    }
    m.terms.push_back(std::move(term));
  }
}

Model make_model(int n_interests, int n_nuisances, int n_shapes, int n_bins, int n_monomials,
                 const py::kwargs& arrays) {
  require(
      n_interests >= 0 && n_shapes >= 0 && n_shapes <= n_nuisances && n_bins > 0 && n_monomials > 0,
      "the model's sizes do not fit each other");
  Model m{};
  m.n_interests = n_interests;
  m.n_nuisances = n_nuisances;
  m.n_shapes = n_shapes;
  m.n_bins = n_bins;
  m.n_monomials = n_monomials;
  m.exponents = flat<int>(arrays, "exponents", n_monomials * n_interests);
  add_terms(m, arrays);
  m.constraints = flat<double>(arrays, "constraints", n_nuisances);
  m.errors = flat<double>(arrays, "errors", kParts * n_bins);
  m.signal_cushions = flat<double>(arrays, "signal_cushions", n_bins);
  m.background_cushions = flat<double>(arrays, "background_cushions", n_bins);
  m.lower = flat<double>(arrays, "lower", n_interests);
  m.upper = flat<double>(arrays, "upper", n_interests);
  return m;
}

py::tuple minimise(const Model& model, const Array<double>& starts, const Array<bool>& is_free,
                   const Array<double>& data, int threads, double tolerance) {
  const py::ssize_t n = model.n_parameters();
  require(starts.ndim() == 2 && starts.shape(1) == n && is_free.size() == n && threads > 0,
          "a start needs a value for each parameter");
  const py::ssize_t count = starts.shape(0);
  require(data.ndim() == 2 && data.shape(1) == model.data_size() &&
              (data.shape(0) == 1 || data.shape(0) == count),
          "give one data set, or one for each start");
  const py::ssize_t data_stride = data.shape(0) == 1 ? 0 : model.data_size();
  Array<double> points({count, n}, starts.data()), values(count);
  double *point = points.mutable_data(), *value = values.mutable_data();
  const double* sets = data.data();
  const bool* mask = is_free.data();
  {
    const py::gil_scoped_release unlocked;
    constexpr int kChunk = 16;
#pragma omp parallel num_threads(threads) if (count > kChunk)
    {
      likelihood::Newton newton(model, tolerance);
#pragma omp for schedule(dynamic, kChunk)
      for (py::ssize_t i = 0; i < count; ++i) {
        value[i] = newton.minimise(point + i * n, mask, sets + i * data_stride);
      }
    }
  }
  return py::make_tuple(values, points);
}

py::tuple evaluate(const Model& model, const Array<double>& point, const Array<double>& data) {
  const py::ssize_t n = model.n_parameters();
  require(point.size() == n && data.size() == model.data_size(), "the sizes are not the model's");
  likelihood::Deviance deviance(model);
  const double value = deviance.value(point.data(), data.data());
  Array<double> gradient(n), hessian({n, n}), bins({2, int{kParts}, model.n_bins});
  deviance.differentiate(gradient.mutable_data(), hessian.mutable_data());
  for (int i = 0; i < model.n_bins; ++i) {
    for (int k = 0; k < kParts; ++k) {
      bins.mutable_at(0, k, i) = deviance.bins()[i].parts[k];
      bins.mutable_at(1, k, i) = deviance.bins()[i].gammas[k];
    }
  }
  return py::make_tuple(value, gradient, hessian, bins);
}

}  // namespace

void register_likelihood(py::module_& module) {
  py::class_<Model>(module, "BinnedModel")
      .def(py::init(&make_model))
      .def("minimise", minimise)
      .def("evaluate", evaluate);
}

}  // namespace fourtop::bindings
