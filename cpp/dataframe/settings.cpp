// Settings from JSON. A key that is absent keeps its default.
#include <nlohmann/json.hpp>

#include "dataframe/dataframe.hpp"

namespace fourtop {
namespace {

using json = nlohmann::ordered_json;  // the order of the regions matters

template <class Value>
void read(const json& table, const char* key, Value& value) {
  if (table.contains(key)) table[key].get_to(value);
}

template <class Value>
void read(const json& table, const char* key, std::optional<Value>& value) {
  if (!table.contains(key)) return;
  value = table[key].is_null() ? std::nullopt : std::optional(table[key].get<Value>());
}

Bounds bounds_of(const json& table) {
  Bounds bounds;
  for (const auto& [key, value] : table.items()) {
    if (value.is_number()) bounds[key] = value;
  }
  return bounds;
}

}  // namespace

Cuts cuts_from_json(const std::string& text) {
  const json table = json::parse(text), regions = table.value("regions", json::object());
  Cuts cuts = Cuts::preset(table.value("name", "cms"));
  for_each_cut([&](const char* key, auto member) { read(table, key, cuts.*member); });
  for (const auto& [name, own] : regions.items()) {
    RegionCuts& region = cuts.regions.emplace_back(name, bounds_of(own));
    for (const json& each : own.value("any_of", json::array()))
      region.any_of.push_back(bounds_of(each));
    region.cut = own.value("cut", "");
    region.is_control = own.value("role", "") == "control";
  }
  return cuts;
}

Input input_from_json(const std::string& text) {
  const json table = json::parse(text);
  Input input;
  for_each_input_key([&](const char* key, auto member) { read(table, key, input.*member); });
  return input;
}

}  // namespace fourtop
