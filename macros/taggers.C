// The taggers side by side, the paper's Figs. 7 and 9:  root -l 'macros/taggers.C("out")'
#pragma once

#include "panels.h"

namespace fourtop_plots {

inline void draw_tagger_contours(const Run& run) {
  const auto names = run.list("contour");
  if (names.empty()) return;
  const std::string some = "contour/" + names[0] + "/likelihood";
  const auto planes = run.list(some);
  if (planes.empty()) return;
  auto sets = run.list(some + "/" + planes[0]);
  if (sets.back() == "observed") sets.pop_back();
  const std::string dashed = sets.size() > 1 ? " (solid) and " + data_label(sets.back()) : "";
  Panels panels("tagger_contours", planes.size(), names.size(),
                "Expected 95% at " + data_label(sets[0]) + dashed);
  for (const std::string& plane : planes) {
    std::vector<Curve> curves;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string place = "contour/" + names[i] + "/likelihood/" + plane + "/";
      curves.push_back({place + sets[0] + "/95", names[i], colour(i), kSolid});
      if (sets.size() > 1)
        curves.push_back({place + sets.back() + "/95", "", colour(i), line_style(1)});
    }
    draw_plane(run, panels, plane, curves);
  }
  run.save(panels.canvas());
}

inline void draw_tagger_scores(const Run& run) {
  const auto names = run.list("overtraining");
  if (names.empty()) return;
  Panels panels("tagger_scores", names.size(), 2, "Simulation, events unseen in training");
  for (const std::string& name : names) {
    panels.next();
    const std::string axes = ";" + name + " score;Share of the class / 0.05";
    TH1* frame = gPad->DrawFrame(0, 0, 1, 1, axes.c_str());
    double highest = 0;
    for (const std::string role : {"background", "signal"}) {
      auto* shape = run.get<TH1>("overtraining/" + name + "/test/" + role);
      shape->SetLineColor(colour(role == "signal"));
      shape->SetLineStyle(line_style(role != "signal"));
      shape->SetLineWidth(3);
      shape->Draw("HIST SAME");
      panels.label(shape, role == "signal" ? run.signal() : role);
      highest = std::max(highest, shape->GetMaximum());
    }
    frame->SetNdivisions(505, "XY");
    frame->SetMaximum(1.15 * highest);
  }
  run.save(panels.canvas());
}

}  // namespace fourtop_plots

void taggers(const char* folder = "out", const char* target = "") {
  const fourtop_plots::Run run(folder, target);
  fourtop_plots::draw_tagger_contours(run);
  fourtop_plots::draw_tagger_scores(run);
}
