// Scores of training events against those of unseen ones:  root -l 'macros/overtraining.C("out")'
#pragma once

#include <TH1.h>

#include <algorithm>

#include "common.h"

void overtraining(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("overtraining")) {
    TCanvas& canvas = new_canvas("overtraining_" + tagger, 800, 720);
    const std::string axes = ";" + tagger + " score;Share of the class / 0.05";
    TH1* frame = canvas.DrawFrame(0, 0, 1, 1, axes.c_str());
    auto* legend = new TLegend(0.18, 0.77, 0.93, 0.89);
    legend->SetNColumns(2);
    legend->SetMargin(0.18);
    double highest = 0;
    for (const std::string set : {"training", "test"}) {
      for (const std::string role : {"background", "signal"}) {
        auto* shape = run.get<TH1>("overtraining/" + tagger + "/" + set + "/" + role);
        const bool is_test = set == "test", is_signal = role == "signal";
        shape->SetLineColor(colour(is_signal));
        shape->SetLineWidth(2);
        shape->SetMarkerColor(colour(is_signal));
        shape->SetMarkerStyle(is_signal ? kFullCircle : kFullSquare);
        shape->Draw(is_test ? "E X0 SAME" : "HIST SAME");
        legend->AddEntry(shape, (role + ", " + set).c_str(), is_test ? "ep" : "l");
        highest = std::max(highest, shape->GetMaximum());
      }
    }
    frame->SetMaximum(1.35 * highest);
    legend->Draw();
    caption("Simulation; training events are those of the first fold");
    run.save(canvas);
  }
}
