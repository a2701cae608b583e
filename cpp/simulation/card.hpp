#pragma once

#include <ExRootAnalysis/ExRootConfReader.h>
#include <classes/DelphesClasses.h>
#include <modules/Delphes.h>

#include <string>
#include <vector>

namespace fourtop {

/// The modules that a Delphes card runs, in their order; only those of one class if it is named.
inline std::vector<DelphesModule*> modules_of(const Delphes& delphes,
                                              const std::string& kind = "") {
  std::vector<DelphesModule*> modules;
  for (TObject* task : *delphes.GetListOfTasks()) {
    if (kind.empty() || kind == task->ClassName()) {
      modules.push_back(static_cast<DelphesModule*>(task));
    }
  }
  return modules;
}

inline std::vector<Candidate*> candidates_in(const TObjArray& array) {
  std::vector<Candidate*> candidates;
  for (int i = 0; i < array.GetEntriesFast(); ++i) {
    candidates.push_back(static_cast<Candidate*>(array.UncheckedAt(i)));
  }
  return candidates;
}

}  // namespace fourtop
