// The paper's scan of the score threshold, its Fig. 3:  root -l 'macros/thresholds.C("out")'
#pragma once

#include "panels.h"

void thresholds(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("threshold")) {
    const std::string place = "threshold/" + tagger + "/";
    const auto planes = run.list("threshold/" + tagger), cuts = run.list(place + planes[0]);
    Panels panels("thresholds_" + tagger, planes.size(), cuts.size(),
                  "Paper's #chi^{2}, 95%, " + run.luminosity() + ", " + tagger + " score above");
    for (const std::string& plane : planes) {
      std::vector<Curve> curves;
      for (std::size_t i = 0; i < cuts.size(); ++i) {
        curves.push_back(
            {place + plane + "/" + cuts[i] + "/95", cuts[i], colour(i), line_style(i)});
      }
      draw_plane(run, panels, plane, curves);
    }
    run.save(panels.canvas());
  }
}
