// 95% limits by tagger beside ATLAS's, and by method:  root -l 'macros/limits.C("out")'
#pragma once

#include <TArrow.h>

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

inline void draw_limits(const Run& run, const std::string& figure) {
  const std::string place = "limits/" + figure + "/";
  const auto series = run.list("limits/" + figure);
  std::vector<std::string> rows;
  for (const std::string name : {"ctt", "cQQ1", "cQt1", "cQt8", "ctHRe", "ctHIm"}) {
    const auto has_it = [&](const std::string& one) { return run.has(place + one + "/" + name); };
    if (std::any_of(series.begin(), series.end(), has_it)) rows.push_back(name);
  }
  const int lines = (series.size() + 2) / 3;
  TCanvas& canvas = new_canvas("limits_" + figure, 800, 720);
  canvas.SetLeftMargin(0.17);
  canvas.SetTopMargin(0.08 + 0.05 * lines);
  canvas.SetTicky(0);
  auto* legend = new TLegend(0.17, 0.925 - 0.05 * lines, 0.98, 0.925);
  legend->SetNColumns(std::min<int>(series.size(), 3));
  legend->SetTextSize(0.034);
  legend->SetMargin(0.18);

  // The Yukawa limits are ten times as wide. Linear ones may be far wider, and leave the frame.
  const auto scale_of = [](const std::string& name) { return name.find("ctH") == 0 ? 0.1 : 1.0; };
  std::vector<std::pair<TGraph*, double>> bars;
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
      const std::string label = series[i] == "ATLAS"      ? "ATLAS, " + data_label(bar->GetTitle())
                                : series[i] == "observed" ? run.observed()
                                                          : method_label(series[i]);
      if (!std::exchange(is_labelled, true)) legend->AddEntry(bar, label.c_str(), "l");
    }
  }
  x = x.widened(0.15);
  TH1* frame = canvas.DrawFrame(x.low, 0, x.high, rows.size(), ";C/#Lambda^{2} [TeV^{#minus2}]");
  frame->GetYaxis()->SetNdivisions(0);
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
  legend->Draw();
  caption("Expected 95% limits, " + run.luminosity() + (figure == "summary" ? "" : ", " + figure));
  run.save(canvas);
}

}  // namespace fourtop_plots

void limits(const char* folder = "out", const char* target = "") {
  const fourtop_plots::Run run(folder, target);
  for (const std::string& figure : run.list("limits")) fourtop_plots::draw_limits(run, figure);
}
