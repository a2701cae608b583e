// The type II 2HDM, the BSM paper's Fig. 9:  root -l 'macros/two_higgs.C("out")'
#pragma once

#include "bands.h"

namespace fourtop_plots {

inline void draw_constraints(const Run& run, Panels& panels) {
  for (const std::string& verdict : run.list("constraints")) {
    auto* points = run.get<TGraph>("constraints/" + verdict);
    const bool is_allowed = verdict == "allowed", are_many = points->GetN() > 2000;
    points->SetMarkerColor(is_allowed ? colour(0) : kGray + 2);
    points->SetMarkerStyle(is_allowed ? kFullCircle : kMultiply);
    points->SetMarkerSize(are_many ? 0.3 : 0.7);
    points->Draw("P");
    auto* key = static_cast<TGraph*>(points->Clone());
    key->SetMarkerSize(1.2);
    panels.label(key, "Your table: " + verdict, "p");
  }
}

}  // namespace fourtop_plots

void two_higgs(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("two_higgs")) {
    const auto keys = run.list("two_higgs/" + tagger);
    const std::string home = "two_higgs/" + tagger + "/";
    Range y{0, run.has("constraints") ? 3.0 : 1.0};
    for (const std::string& key : keys) {
      const std::unique_ptr<TGraph> best(run.get<TGraph>(home + key + "/HA/minus2"));
      for (int i = 0; i < best->GetN(); ++i) y.include(best->GetPointY(i));
    }
    Panels panels("two_higgs_" + tagger, keys.size(),
                  6 + run.list("constraints").size() + (keys.back() == "observed"),
                  "Type II, aligned; " + tagger + "; excluded below the lines, at 95% CL_{s}");
    for (const std::string& key : keys) {
      panels.next();
      const std::unique_ptr<TGraph> lowest(stretched(run.get<TGraph>(home + key + "/HA/lowest")));
      draw_frame(mass_range(*lowest), 1.25 * y.high, ";m_{H} = m_{A} [GeV];tan #beta");
      draw_bands(run, panels, home + key + "/HA");
      draw_constraints(run, panels);
      draw_limit(run, panels, home + key + "/HA");
      draw_curve(run, panels, {home + key + "/H/median", "H alone", colour(5), kSolid});
      draw_curve(run, panels, {home + key + "/A/median", "A alone", colour(2), 10});
      if (lowest->GetN() > 0) {
        TGraph floor(*lowest);
        floor.Scale(0);
        TGraph* untested = area(floor, *lowest);
        untested->SetFillColor(kGray);
        untested->Draw("F");
        panels.label(untested, "Not tested", "f");
      }
      name_panel(data_set_label(run, key));
      gPad->RedrawAxis();
    }
    run.save(panels.canvas());
  }
}
