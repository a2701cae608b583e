// 95% limits by tagger beside ATLAS's, and by method:  root -l 'macros/limits.C("out")'
#pragma once

#include <TArrow.h>
#include <TBox.h>

#include <cmath>
#include <utility>

#include "panels.h"

namespace fourtop_plots {

/// An open end, or one beyond the frame, is an arrow.
inline void draw_bar(const TGraph& intervals, double y, Range x) {
  const double margin = 0.01 * (x.high - x.low);
  for (int i = 0; i < intervals.GetN(); ++i) {
    const double low = std::max(intervals.GetPointX(i), x.low + margin),
                 high = std::min(intervals.GetPointY(i), x.high - margin);
    if (low >= high) continue;
    const std::string ends = (low > intervals.GetPointX(i) ? "<" : "|-") +
                             std::string(high < intervals.GetPointY(i) ? ">" : "-|");
    auto* bar = new TArrow(low, y, high, y, 0.012, ends == "|--|" ? "|-|" : ends.c_str());
    intervals.TAttLine::Copy(*bar);
    bar->Draw();
  }
}

/// Where each end lies in 95% and in 68% of SM experiments. The graph has a point for each σ.
inline void draw_bands(const TGraph& ends, double y, double height, Range x) {
  for (const int outer : {0, 1}) {
    for (const double* side : {ends.GetX(), ends.GetY()}) {
      const auto at = [&](int point) { return std::clamp(side[point], x.low, x.high); };
      TBox box;
      box.SetFillColor(outer ? kGray + 1 : kGray);
      box.DrawBox(at(outer), y - height / 2, at(4 - outer), y + height / 2);
    }
  }
}

inline void draw_limits(const Run& run, const std::string& figure) {
  const std::string place = "limits/" + figure + "/";
  const auto series = run.list("limits/" + figure);
  std::vector<std::string> rows;
  for (const std::string name : {"ctt", "cQQ1", "cQt1", "cQt8", "ctHRe", "ctHIm"}) {
    const auto has_it = [&](const std::string& one) { return run.has(place + one + "/" + name); };
    if (std::any_of(series.begin(), series.end(), has_it)) rows.push_back(name);
  }
  const bool has_atlas = std::count(series.begin(), series.end(), "ATLAS");
  const bool has_bands = !run.list("bands/" + figure).empty();
  const int lines = (series.size() - has_atlas + has_bands + 2) / 3;
  const bool says_lack = run.has("lacking") && !run.text("lacking").empty();
  const double bottom = 0.925 - 0.045 * lines;
  TCanvas& canvas = new_canvas("limits_" + figure, 800, 720);
  canvas.SetLeftMargin(0.17);
  canvas.SetTopMargin(1.005 - bottom + 0.045 * (has_atlas + says_lack));
  canvas.SetTicky(0);
  auto* legend = new TLegend(0.17, bottom, 0.98, 0.925);
  legend->SetNColumns(std::min<int>(series.size() - has_atlas + has_bands, 3));
  legend->SetMargin(0.18);
  auto* source = new TLegend(0.17, bottom - 0.045, 0.98, bottom);
  source->SetMargin(0.18 / legend->GetNColumns());
  for (TLegend* each : {legend, source}) each->SetTextSize(0.032);

  // The Yukawa limits are ten times as wide. Linear ones may be far wider, and leave the frame.
  const auto scale_of = [](const std::string& name) { return name.find("ctH") == 0 ? 0.1 : 1.0; };
  std::vector<std::pair<TGraph*, double>> bars, bands;
  Range x;
  for (std::size_t i = 0; i < series.size(); ++i) {
    bool is_labelled = false;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!run.has(place + series[i] + "/" + rows[row])) continue;
      auto* bar = run.get<TGraph>(place + series[i] + "/" + rows[row]);
      bar->Scale(scale_of(rows[row]), "xy");
      for (int point = 0; point < bar->GetN() && series[i] != "linear"; ++point) {
        for (const double end : {bar->GetPointX(point), bar->GetPointY(point)}) {
          if (std::isfinite(end)) x.include(end);
        }
      }
      const bool is_measured = series[i] == "ATLAS" || series[i] == "observed";
      bar->SetLineColor(is_measured ? kBlack : colour(i));
      bar->SetLineWidth(3);
      bars.emplace_back(bar, rows.size() - row - 0.1 - 0.8 * (i + 0.5) / series.size());
      if (const auto band = "bands/" + figure + "/" + series[i] + "/" + rows[row]; run.has(band)) {
        bands.emplace_back(run.get<TGraph>(band), bars.back().second);
        bands.back().first->Scale(scale_of(rows[row]), "xy");
      }
      if (std::exchange(is_labelled, true)) continue;
      if (series[i] == "ATLAS") {
        source->AddEntry(bar, run.has("atlas") ? run.text("atlas").c_str() : "ATLAS", "l");
      } else {
        const bool is_data = series[i] == "observed";
        legend->AddEntry(bar, (is_data ? run.observed() : method_label(series[i])).c_str(), "l");
      }
    }
  }
  x = x.widened(has_bands ? 0.35 : 0.15);
  TH1* frame = canvas.DrawFrame(x.low, 0, x.high, rows.size(), ";C/#Lambda^{2} [TeV^{#minus2}]");
  frame->GetYaxis()->SetNdivisions(0);
  for (const auto& [ends, y] : bands) draw_bands(*ends, y, 0.6 / series.size(), x);
  TLine rule;
  rule.SetLineColor(kGray + 1);
  rule.DrawLine(0, 0, 0, rows.size());
  TLatex text;
  text.SetTextAlign(32);
  text.SetTextSize(0.04);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const double top = rows.size() - row;
    if (row > 0) rule.DrawLine(x.low, top, x.high, top);
    const std::string label = symbol(rows[row]) + (scale_of(rows[row]) < 1 ? " / 10" : "");
    text.DrawLatex(x.low - 0.015 * (x.high - x.low), top - 0.5, label.c_str());
  }
  for (const auto& [bar, y] : bars) draw_bar(*bar, y, x);
  if (has_bands) {
    auto* shade = new TBox();
    shade->SetFillColor(kGray + 1);
    shade->SetLineColor(kGray);
    legend->AddEntry(shade, "Ends at #pm1#sigma, #pm2#sigma", "f");
  }
  legend->Draw();
  if (has_atlas) source->Draw();
  if (says_lack) {
    text.SetTextAlign(12);
    text.SetTextSize(0.028);
    const std::string lack = "Our backgrounds lack " + run.text("lacking");
    text.DrawLatexNDC(0.17, bottom - 0.045 * has_atlas - 0.022, lack.c_str());
  }
  caption("Expected 95% limits, " + run.luminosity() + (figure == "summary" ? "" : ", " + figure));
  run.save(canvas);
}

}  // namespace fourtop_plots

void limits(const char* folder = "out", const char* target = "") {
  const fourtop_plots::Run run(folder, target);
  for (const std::string& figure : run.list("limits")) fourtop_plots::draw_limits(run, figure);
}
