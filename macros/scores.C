// Each tagger's scores, stacked:  root -l 'macros/scores.C("out")'
#pragma once

#include <TError.h>
#include <TH1.h>
#include <THStack.h>

#include <utility>

#include "common.h"

void scores(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("scores")) {
    TCanvas& canvas = new_canvas("scores_" + tagger, 800, 720);
    auto* stack = new THStack();
    auto* legend = new TLegend(0.3, 0.74, 0.92, 0.9);
    legend->SetNColumns(3);
    std::size_t count = 0;
    for (const std::string role : {"background", "signal"}) {
      const std::string place = "scores/" + tagger + "/" + role;
      for (const std::string& sample : run.list(place)) {
        auto* histogram = run.get<TH1>(place + "/" + sample);
        histogram->SetFillColor(colour(count++));
        histogram->SetLineColor(kBlack);
        stack->Add(histogram);
        legend->AddEntry(histogram, run.sample(sample).c_str(), "f");
      }
    }
    // Negative weights can put a sample's bin below zero. ROOT warns, and still sums it rightly.
    const int level = std::exchange(gErrorIgnoreLevel, kError);
    auto* total = static_cast<TH1*>(stack->GetStack()->Last()->Clone());
    gErrorIgnoreLevel = level;
    total->SetDirectory(nullptr);
    total->SetFillColor(kGray + 3);
    total->SetFillStyle(3004);
    total->SetMarkerSize(0);
    legend->AddEntry(total, "MC stat.", "f");

    const std::string axes = ";" + tagger + " score;Expected events / 0.05";
    canvas.DrawFrame(0, 0, 1, 1.4 * total->GetMaximum(), axes.c_str());
    stack->Draw("HIST SAME");
    total->Draw("E2 SAME");
    legend->Draw();
    canvas.RedrawAxis();
    caption("Simulation, " + run.luminosity() + ", all signal regions, stacked");
    run.save(canvas);
  }
}
