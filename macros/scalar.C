// Limits on a scalar, the BSM paper's Fig. 8:  root -l 'macros/scalar.C("out")'
#pragma once

#include "bands.h"

namespace fourtop_plots {

inline void draw_scalar_limit(const Run& run, Panels& panels, const std::string& place,
                              const std::string& title, double top) {
  panels.next();
  const std::unique_ptr<TGraph> largest(stretched(run.get<TGraph>(place + "/largest")));
  draw_frame(mass_range(*largest), top, ";M_{S} [GeV];" + title);
  draw_bands(run, panels, place);
  TGraph ceiling(*largest);
  for (int i = 0; i < ceiling.GetN(); ++i)
    ceiling.SetPointY(i, std::max(top, ceiling.GetPointY(i)));
  TGraph* unphysical = area(*largest, ceiling);
  unphysical->SetFillColor(kGray + 2);
  unphysical->SetFillStyle(3004);
  unphysical->Draw("F");
  panels.label(unphysical, "#Gamma_{t#bar{t}} > #Gamma", "f");
  draw_limit(run, panels, place);
  draw_curve(run, panels, {place + "/alone", "No interference", colour(5), kSolid});
  draw_curve(run, panels, {place + "/theory", "#xi = 1", colour(5), kSolid});
  gPad->RedrawAxis();
}

/// A little above every band, but for those that found no limit.
inline double highest_limit(const Run& run, const std::string& place) {
  constexpr double kNoLimit = 1e6;
  Range y;
  for (const std::string& panel : run.list(place)) {
    for (const std::string name : {"/median", "/plus2", "/observed"}) {
      if (!run.has(place + "/" + panel + name)) continue;
      const std::unique_ptr<TGraph> curve(run.get<TGraph>(place + "/" + panel + name));
      for (int i = 0; i < curve->GetN(); ++i) {
        if (curve->GetPointY(i) < kNoLimit) y.include(curve->GetPointY(i));
      }
    }
  }
  return y.widened(0.2).high;
}

}  // namespace fourtop_plots

void scalar(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("scalar")) {
    for (const std::string& key : run.list("scalar/" + tagger)) {
      for (const std::string& quantity : run.list("scalar/" + tagger + "/" + key)) {
        const std::string place = "scalar/" + tagger + "/" + key + "/" + quantity;
        const auto names = run.list(place);
        Panels panels("scalar_" + quantity + "_" + tagger + "_" + key, names.size(),
                      5 + (key == "observed"),
                      data_set_label(run, key) + ", " + tagger + ", 95% CL_{s} upper limits");
        const std::string title = quantity == "coupling" ? "Coupling #xi" : "#sigma #times BR [fb]";
        for (const std::string& name : names) {
          draw_scalar_limit(run, panels, place + "/" + name, title, highest_limit(run, place));
          name_panel(name);
        }
        run.save(panels.canvas());
      }
    }
  }
}
