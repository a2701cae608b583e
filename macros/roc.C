// The ROC curve of each tagger:  root -l 'macros/roc.C("out")'
#pragma once

#include <TGraph.h>
#include <TH1.h>
#include <TLine.h>

#include "panels.h"

void roc(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  TCanvas& canvas = new_canvas("roc", 800, 720);
  canvas.DrawFrame(0, 0, 1, 1, ";Background efficiency;Signal efficiency");
  TLine chance;
  chance.SetLineStyle(kDotted);
  chance.DrawLine(0, 0, 1, 1);

  const auto taggers = run.list("roc");
  auto* legend = new TLegend(0.3, 0.18, 0.92, 0.18 + 0.06 * taggers.size());
  legend->SetMargin(0.12);
  for (std::size_t i = 0; i < taggers.size(); ++i) {
    auto* curve = run.get<TGraph>("roc/" + taggers[i]);
    curve->SetLineColor(colour(i));
    curve->SetLineStyle(line_style(i));
    curve->SetLineWidth(3);
    draw_line(curve);
    legend->AddEntry(curve, (taggers[i] + ", " + curve->GetTitle()).c_str(), "l");
  }
  legend->Draw();
  caption("Simulation, weighted events unseen in training");
  run.save(canvas);
}
