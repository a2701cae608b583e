// ROC curves; by channel, the BSM paper's Figs. 4 and 7:  root -l 'macros/roc.C("out")'
#pragma once

#include <TGraph.h>
#include <TH1.h>
#include <TLine.h>

#include "panels.h"

namespace fourtop_plots {

/// Those of one folder, in the current pad.
inline void draw_rocs(const Run& run, const std::string& place) {
  gPad->DrawFrame(0, 0, 1, 1, ";Background efficiency;Signal efficiency");
  TLine chance;
  chance.SetLineStyle(kDotted);
  chance.DrawLine(0, 0, 1, 1);

  const auto names = run.list(place);
  auto* legend = new TLegend(0.36, 0.18, 0.92, 0.18 + 0.055 * names.size());
  legend->SetMargin(0.12);
  legend->SetTextSize(0.036);
  for (std::size_t i = 0; i < names.size(); ++i) {
    auto* curve = run.get<TGraph>(place + "/" + names[i]);
    curve->SetLineColor(colour(i));
    curve->SetLineStyle(line_style(i));
    curve->SetLineWidth(3);
    draw_line(curve);
    legend->AddEntry(curve, (names[i] + ", " + curve->GetTitle()).c_str(), "l");
  }
  legend->Draw();
}

}  // namespace fourtop_plots

void roc(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  const std::string about = "Simulation, weighted events unseen in training";
  if (run.has("roc")) {
    TCanvas& canvas = new_canvas("roc", 800, 720);
    draw_rocs(run, "roc");
    caption(about);
    run.save(canvas);
  }
  for (const std::string& figure : run.list("roc_panels")) {
    const auto titles = run.list("roc_panels/" + figure);
    Panels panels("roc_" + figure, titles.size(), 0, about);
    for (const std::string& title : titles) {
      panels.next();
      draw_rocs(run, "roc_panels/" + figure + "/" + title);
      name_panel(title, 0.9, 0.58);
    }
    run.save(panels.canvas());
  }
}
