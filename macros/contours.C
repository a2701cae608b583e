// Pairs of coefficients, the paper's Figs. 5 and 6:  root -l 'macros/contours.C("out")'
#pragma once

#include "panels.h"

namespace fourtop_plots {

/// Up to three, with no coefficient in common.
inline std::vector<std::string> planes_apart(const std::vector<std::string>& planes) {
  std::vector<std::string> chosen;
  std::set<std::string> used;
  for (const std::string& plane : planes) {
    const std::string x = plane.substr(0, plane.find(',')), y = plane.substr(x.size() + 1);
    if (used.count(x) || used.count(y) || chosen.size() == 3) continue;
    used.insert({x, y});
    chosen.push_back(plane);
  }
  return chosen;
}

}  // namespace fourtop_plots

void contours(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  const std::string first = run.text("luminosity");
  for (const std::string& tagger : run.list("contour")) {
    const std::string ours = "contour/" + tagger + "/likelihood/",
                      papers = "contour/" + tagger + "/paper/";
    const auto planes = run.list("contour/" + tagger + "/likelihood");
    if (planes.empty()) continue;
    auto sets = run.list(ours + planes[0]);
    const bool has_data = sets.back() == "observed";
    Panels levels("contours_" + tagger, planes.size(), 3 + has_data,
                  tagger + ", " + run.luminosity() + ", other coefficients at 0");
    for (const std::string& plane : planes) {
      draw_plane(run, levels, plane,
                 {{ours + plane + "/" + first + "/68", "Expected 68%", colour(0), kSolid},
                  {ours + plane + "/" + first + "/95", "Expected 95%", colour(0), line_style(1)},
                  {papers + plane + "/" + first + "/95", "Paper's #chi^{2}, 95%", colour(1),
                   line_style(2)},
                  {ours + plane + "/observed/95", run.observed() + ", 95%", kBlack, kSolid}});
    }
    run.save(levels.canvas());

    if (has_data) sets.pop_back();
    const auto apart = planes_apart(planes);
    Panels later("luminosities_" + tagger, apart.size(), sets.size(), tagger + ", expected 95%");
    for (const std::string& plane : apart) {
      std::vector<Curve> curves;
      for (std::size_t i = 0; i < sets.size(); ++i) {
        curves.push_back(
            {ours + plane + "/" + sets[i] + "/95", data_label(sets[i]), colour(i), line_style(i)});
      }
      draw_plane(run, later, plane, curves);
    }
    run.save(later.canvas());
  }
}
