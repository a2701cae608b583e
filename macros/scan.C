// The likelihood scan of each coefficient:  root -l 'macros/scan.C("out")'
#pragma once

#include "panels.h"

void scan(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("scan")) {
    const auto coefficients = run.list("scan/" + tagger);
    const auto sets = run.list("scan/" + tagger + "/" + coefficients[0]);
    Panels panels("scan_" + tagger, coefficients.size(), sets.size(),
                  tagger + ", others at 0; thin: " +
                      (run.has_toys() ? "thresholds from toys" : "Wilks' thresholds"));
    for (const std::string& coefficient : coefficients) {
      std::vector<Curve> curves;
      for (std::size_t i = 0; i < sets.size(); ++i) {
        const bool is_data = sets[i] == "observed";
        curves.push_back({"scan/" + tagger + "/" + coefficient + "/" + sets[i],
                          is_data ? run.observed() : data_label(sets[i]),
                          is_data ? kBlack : colour(i), line_style(is_data ? 0 : i)});
      }
      draw_scans(run, panels, coefficient, curves);
    }
    run.save(panels.canvas());
  }
}
