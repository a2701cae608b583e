#include "bindings/bindings.hpp"
#include "likelihood/newton.hpp"

namespace fourtop::bindings {
namespace {

using likelihood::Model;

template <class T>
std::vector<T> flat(const py::dict& arrays, const char* name, py::ssize_t size = -1) {
  const auto array = py::array_t<T, py::array::c_style | py::array::forcecast>(arrays[name]);
  require(size < 0 || array.size() == size, "the model's arrays do not fit each other");
  return {array.data(), array.data() + array.size()};
}

Model make_model(int n_interests, int n_nuisances, int n_shapes, int n_bins,
                 const py::kwargs& arrays) {
  require(n_interests >= 0 && n_shapes >= 0 && n_shapes <= n_nuisances && n_bins > 0,
          "the model's sizes do not fit each other");
  Model m{};
  m.n_interests = n_interests;
  m.n_nuisances = n_nuisances;
  m.n_shapes = n_shapes;
  m.n_bins = n_bins;
  m.tth = flat<double>(arrays, "tth");
  m.follows_tth = flat<std::uint8_t>(arrays, "follows_tth");
  m.exponents = flat<int>(arrays, "exponents", m.n_monomials() * n_interests);
  m.signal = flat<double>(arrays, "signal", m.n_monomials() * m.histogram_size());
  m.backgrounds = flat<double>(arrays, "backgrounds", m.n_backgrounds() * m.histogram_size());
  m.log_factors = flat<double>(arrays, "log_factors", (1 + m.n_backgrounds()) * n_nuisances);
  m.errors = flat<double>(arrays, "errors", n_bins);
  m.signal_cushions = flat<double>(arrays, "signal_cushions", n_bins);
  m.background_cushions = flat<double>(arrays, "background_cushions", n_bins);
  m.lower = flat<double>(arrays, "lower", n_interests);
  m.upper = flat<double>(arrays, "upper", n_interests);
  return m;
}

py::tuple minimise(const Model& model, const Array<double>& starts, const Array<bool>& is_free,
                   const Array<double>& data, int threads) {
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
      likelihood::Newton newton(model);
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
  Array<double> gradient(n), hessian({n, n}), bins({3, model.n_bins});
  deviance.differentiate(gradient.mutable_data(), hessian.mutable_data());
  for (int i = 0; i < model.n_bins; ++i) {
    bins.mutable_at(0, i) = deviance.bins()[i].signal;
    bins.mutable_at(1, i) = deviance.bins()[i].background;
    bins.mutable_at(2, i) = deviance.bins()[i].gamma;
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
