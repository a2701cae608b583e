#include "simulation/unique_objects.hpp"

#include <algorithm>
#include <unordered_set>

namespace fourtop {
namespace {

/// Whether `test` holds for the object, or for anything that it was made from.
template <class Test>
bool any_part(Candidate& object, const Test& test) {
  if (test(&object)) return true;
  const TObjArray& parts = *object.GetCandidates();
  for (int i = 0; i < parts.GetEntriesFast(); ++i) {
    if (any_part(*static_cast<Candidate*>(parts.UncheckedAt(i)), test)) return true;
  }
  return false;
}

}  // namespace

void keep_unique_objects(DelphesModule& finder) {
  if (finder.GetBool("UseUniqueID", false)) return finder.Process();
  ExRootConfParam lists = finder.GetParam("InputArray");
  std::unordered_set<const Candidate*> taken;
  for (int i = 0; i + 1 < lists.GetSize(); i += 2) {
    const std::string output = std::string(finder.GetName()) + "/" + lists[i + 1].GetString();
    TObjArray& kept = *finder.ImportArray(output.c_str());
    for (Candidate* object : candidates_in(*finder.ImportArray(lists[i].GetString()))) {
      if (!any_part(*object, [&](const Candidate* part) { return taken.contains(part); })) {
        kept.Add(object);
      }
    }
    if (i + 2 == lists.GetSize()) break;
    for (Candidate* object : candidates_in(kept)) {
      any_part(*object, [&](const Candidate* part) {
        taken.insert(part);
        return false;
      });
    }
  }
}

}  // namespace fourtop
