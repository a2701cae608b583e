#include "event/key.hpp"

#include <bit>

namespace fourtop {
namespace {

// The SplitMix64 step: a bijection in which every input bit moves every output bit.
std::uint64_t mix(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

std::uint64_t pack(float high, float low) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(high)} << 32 |
         std::bit_cast<std::uint32_t>(low);
}

template <class Object>
std::uint64_t object_hash(const Object& object, std::int32_t kind) {
  return mix(mix(pack(object.pt, object.eta)) ^ pack(object.phi, static_cast<float>(kind)));
}

}  // namespace

std::uint64_t event_key(const Event& event) {
  // A sum, so that the order of the objects in the file does not matter.
  std::uint64_t sum = mix(pack(event.met.pt, event.met.phi));
  for (const Jet& jet : event.jets) sum += object_hash(jet, 0);
  for (const Lepton& lepton : event.leptons) sum += object_hash(lepton, lepton.flavour);
  return mix(sum);
}

}  // namespace fourtop
