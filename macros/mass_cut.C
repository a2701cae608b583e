// Limits against an upper cut on the four-top mass:  root -l 'macros/mass_cut.C("out")'
#pragma once

#include <TBox.h>

#include <cmath>

#include "panels.h"

void mass_cut(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("mass_cut")) {
    std::vector<std::pair<std::string, std::string>> columns;
    for (const std::string& mass : run.list("mass_cut/" + tagger)) {
      columns.emplace_back(mass, "mass_cut/" + tagger + "/" + mass + "/");
    }
    const std::string uncut = "limits/" + tagger + "/wilks";
    columns.emplace_back(
        "no cut",
        (run.has(uncut) && !run.has_toys() ? uncut : "limits/" + tagger + "/likelihood") + "/");
    const auto coefficients = run.list("scan/" + tagger);
    Panels panels("mass_cut_" + tagger, coefficients.size(), 0,
                  std::string("Allowed at 95% by ") +
                      (run.has_toys() ? "toys, " : "Wilks' thresholds, ") + tagger + ", " +
                      run.luminosity());
    for (const std::string& coefficient : coefficients) {
      panels.next();
      std::vector<TBox*> boxes;
      Range y;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (!run.has(columns[i].second + coefficient)) continue;
        const std::unique_ptr<TGraph> intervals(run.get<TGraph>(columns[i].second + coefficient));
        for (int point = 0; point < intervals->GetN(); ++point) {
          const double low = intervals->GetPointX(point), high = intervals->GetPointY(point);
          boxes.push_back(new TBox(i + 0.25, low, i + 0.75, high));
          for (const double end : {low, high}) y.include(std::isfinite(end) ? end : 0);
        }
      }
      y = y.widened(0.1);
      const std::string axes = ";Largest four-top mass [GeV];" + run.axis_title(coefficient);
      TH1* frame = gPad->DrawFrame(0, y.low, columns.size(), y.high, axes.c_str());
      frame->SetBins(columns.size(), 0, columns.size());
      for (std::size_t i = 0; i < columns.size(); ++i) {
        frame->GetXaxis()->SetBinLabel(i + 1, columns[i].first.c_str());
      }
      frame->SetLabelSize(0.06, "X");
      for (TBox* box : boxes) {
        box->SetY1(std::max(box->GetY1(), y.low));
        box->SetY2(std::min(box->GetY2(), y.high));
        box->SetFillColor(colour(0));
        box->Draw();
      }
    }
    run.save(panels.canvas());
  }
}
