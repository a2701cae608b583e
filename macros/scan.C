// The likelihood scan of each coefficient:  root -l 'macros/scan.C("out")'
#pragma once

#include <TGraph.h>
#include <TH1.h>
#include <TLine.h>

#include <algorithm>
#include <limits>

#include "common.h"

namespace fourtop_plots {

inline void draw_threshold(double low, double high, double deviance, const char* label) {
  TLine line;
  line.SetLineColor(kGray + 2);
  line.SetLineStyle(kDotted);
  line.DrawLine(low, deviance, high, deviance);
  TLatex text;
  text.SetTextSize(0.04);
  text.SetTextColor(kGray + 2);
  text.DrawLatex(low + 0.04 * (high - low), deviance + 0.12, label);
}

inline void draw_scans(const Run& run, const std::string& tagger, const std::string& coefficient) {
  constexpr double kTop = 8;
  const std::string place = "scan/" + tagger + "/" + coefficient;
  const auto luminosities = run.list(place);
  // Above the frame, since a curve can pass anywhere inside it.
  constexpr int kColumns = 3;
  const double height = 0.055 * ((luminosities.size() + kColumns - 1) / kColumns);
  auto* legend = new TLegend(0.14, 0.93 - height, 0.96, 0.93);
  legend->SetNColumns(kColumns);
  gPad->SetTopMargin(0.08 + height);
  std::vector<TGraph*> curves;
  double low = 0, high = 0;
  for (std::size_t i = 0; i < luminosities.size(); ++i) {
    auto* curve = run.get<TGraph>(place + "/" + luminosities[i]);
    if (curve->GetN() == 0) continue;  // the limit was refused
    for (int point = 0; point < curve->GetN(); ++point) {
      if (curve->GetPointY(point) > kTop) continue;
      low = std::min(low, curve->GetPointX(point));
      high = std::max(high, curve->GetPointX(point));
    }
    curve->SetLineColor(colour(i));
    curve->SetLineWidth(3);
    legend->AddEntry(curve, (luminosities[i] + " fb^{#minus1}").c_str(), "l");
    curves.push_back(curve);
  }
  const double margin = high > low ? 0.12 * (high - low) : 1;
  low -= margin;
  high += margin;
  const std::string axes = ";" + coefficient + " [TeV^{#minus2}];#minus2 #Delta ln L";
  gPad->DrawFrame(low, 0, high, kTop, axes.c_str());
  draw_threshold(low, high, 1, "68%");
  draw_threshold(low, high, 3.84, "95%");
  for (TGraph* curve : curves) curve->Draw("L");
  if (!curves.empty()) legend->Draw();
  caption(tagger +
          (curves.empty() ? ": too few morphing events" : ", expected, other coefficients at 0"));
}

}  // namespace fourtop_plots

void scan(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("scan")) {
    const auto coefficients = run.list("scan/" + tagger);
    const int count = coefficients.size();
    const int columns = count == 4 ? 2 : std::min(count, 3), rows = (count + columns - 1) / columns;
    TCanvas& canvas = new_canvas("scan_" + tagger, 600 * columns, 520 * rows);
    canvas.Divide(columns, rows, 0.002, 0.002);
    for (int i = 0; i < count; ++i) {
      canvas.cd(i + 1);
      draw_scans(run, tagger, coefficients[i]);
    }
    run.save(canvas);
  }
}
