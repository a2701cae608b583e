// Lets a kernel's fields take their values from a Launch, by name.
#pragma once

#include <stdexcept>

#include "conv/cuda/launch.hpp"
#include "conv/incidence.hpp"
#include "conv/maths.hpp"

namespace fourtop::conv::cuda {

class Arguments {
 public:
  struct Pointer {
    std::uintptr_t address;

    template <class T>
    operator T*() const {
      return reinterpret_cast<T*>(address);
    }
  };

  explicit Arguments(const Launch& launch) : launch_(launch) {}

  Pointer operator[](const std::string& name) const { return {find(launch_.buffers, name)}; }
  int size(const std::string& name) const { return static_cast<int>(find(launch_.sizes, name)); }
  Dropout dropout() const { return make_dropout(launch_.dropout, 0); }

  template <class Index = const std::int32_t>
  BasicIncidence<Index> incidence(const std::string& prefix = "") const {
    return unpack<Index>((*this)[prefix + "incidence"], size(prefix + "n_nodes"),
                         size(prefix + "n_edges"), size(prefix + "n_slots"));
  }

 private:
  template <class Value>
  Value find(const std::map<std::string, Value>& values, const std::string& name) const {
    const auto found = values.find(name);
    if (found == values.end()) throw std::invalid_argument(launch_.kernel + " needs " + name);
    return found->second;
  }

  const Launch& launch_;
};

}  // namespace fourtop::conv::cuda
