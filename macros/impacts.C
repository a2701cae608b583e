// Pulls, impacts on the signal strength, and correlations:  root -l 'macros/impacts.C("out")'
#pragma once

#include <TBox.h>
#include <TGraphErrors.h>
#include <TH2.h>
#include <TLine.h>

#include <algorithm>
#include <cmath>

#include "common.h"

namespace fourtop_plots {

inline constexpr int kNuisancesShown = 20;

inline void draw_impacts(const Run& run, const std::string& tagger, const std::string& title) {
  const std::string place = "fit/" + tagger + "/";
  const std::unique_ptr<TH1> pulls(run.get<TH1>(place + "pulls"));
  const int count = std::min(pulls->GetNbinsX(), kNuisancesShown);
  TCanvas& canvas = new_canvas("impacts_" + tagger, 800, 720);
  auto *left = new TPad("pulls", "", 0, 0, 0.66, 1),
       *right = new TPad("impacts", "", 0.66, 0, 1, 1);
  const auto draw_frame = [&](TPad* pad, double reach, const char* axes) {
    canvas.cd();
    pad->Draw();
    pad->cd()->SetTicky(0);
    TH1* frame = pad->DrawFrame(-reach, 0, reach, count, axes);
    frame->GetYaxis()->SetNdivisions(0);
    frame->SetNdivisions(504, "X");
    frame->SetLabelFont(43, "X");
    frame->SetTitleFont(43, "X");
    frame->SetLabelSize(24, "X");
    frame->SetTitleSize(28, "X");
    frame->SetLabelOffset(0.002, "X");
    frame->SetTitleOffset(1.1, "X");
    TLine().DrawLine(0, 0, 0, count);
  };

  left->SetMargin(0.58, 0.02, 0.12, 0.14);
  const double reach = 1.4 + std::max(pulls->GetMaximum(), -pulls->GetMinimum());
  draw_frame(left, reach, ";Pull");
  auto* points = new TGraphErrors();
  TLatex text;
  text.SetTextAlign(32);
  text.SetTextFont(43);
  text.SetTextSize(21);
  for (int i = 1; i <= count; ++i) {
    points->AddPoint(pulls->GetBinContent(i), count - i + 0.5);
    points->SetPointError(i - 1, pulls->GetBinError(i), 0);
    text.DrawLatex(-1.08 * reach, count - i + 0.5, pulls->GetXaxis()->GetBinLabel(i));
  }
  TLine prior;
  prior.SetLineStyle(kDotted);
  for (const double side : {-1.0, 1.0}) prior.DrawLine(side, 0, side, count);
  points->SetMarkerStyle(kFullCircle);
  points->Draw("P");

  TH1* sides[] = {run.get<TH1>(place + "impact_up"), run.get<TH1>(place + "impact_down")};
  double largest = 1e-3;
  for (TH1* side : sides) largest = std::max({largest, side->GetMaximum(), -side->GetMinimum()});
  right->SetMargin(0.03, 0.09, 0.12, 0.14);
  draw_frame(right, 1.15 * largest, ";#Delta#mu");
  auto* legend = new TLegend(0.03, 0.865, 0.91, 0.92);
  legend->SetNColumns(2);
  legend->SetTextSize(0.09);
  for (int side = 0; side < 2; ++side) {
    sides[side]->SetFillColor(colour(side));
    legend->AddEntry(sides[side], side ? " #minus1#sigma" : " +1#sigma", "f");
    TBox box;
    box.SetFillColor(colour(side));
    for (int i = 1; i <= count; ++i) {
      const double top = count - i + 0.85 - 0.35 * side;
      box.DrawBox(0, top - 0.35, sides[side]->GetBinContent(i), top);
    }
  }
  legend->Draw();
  canvas.cd();
  caption(title);
  run.save(canvas);
}

inline void draw_correlations(const Run& run, const std::string& tagger, const std::string& title) {
  TCanvas& canvas = new_canvas("correlations_" + tagger, 800, 720);
  canvas.SetMargin(0.3, 0.11, 0.32, 0.07);
  auto* matrix = run.get<TH2>("fit/" + tagger + "/correlations");
  const int size = matrix->GetNbinsX(), shown = std::min(size, kNuisancesShown + 1);
  matrix->GetXaxis()->SetRange(1, shown);
  matrix->GetYaxis()->SetRange(size - shown + 1, size);
  double stops[] = {0, 0.5, 1}, red[] = {0.34, 1, 0.9}, green[] = {0.7, 1, 0.62},
         blue[] = {0.91, 1, 0};
  TColor::CreateGradientColorTable(3, stops, red, green, blue, 41);
  matrix->SetContour(41);
  matrix->SetMinimum(-1);
  matrix->SetMaximum(1);
  matrix->SetLabelSize(0.034, "XY");
  matrix->SetTickLength(0, "XY");
  matrix->GetXaxis()->LabelsOption("v");
  matrix->SetMarkerSize(std::min(1.4, 11.0 / shown));
  gStyle->SetPaintTextFormat(".2f");
  matrix->Draw("COLZ TEXT");
  caption(title);
  run.save(canvas);
}

}  // namespace fourtop_plots

void impacts(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("fit")) {
    const std::string place = "fit/" + tagger + "/";
    if (!run.has(place + "pulls")) continue;
    const std::string title = tagger + ", " + data_label(run.text(place + "luminosity")) + ", " +
                              std::unique_ptr<TH1>(run.get<TH1>(place + "data"))->GetTitle();
    draw_impacts(run, tagger, title);
    draw_correlations(run, tagger, title);
  }
}
