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

/// The power of ten that brings each row's limit nearest to the middle one's.
inline std::map<std::string, double> row_scales(const Run& run, const std::string& place,
                                                const std::vector<std::string>& rows) {
  std::map<std::string, double> scales;
  std::vector<double> sizes;
  for (const std::string& row : rows) {
    if (!run.has(place + row)) continue;
    const std::unique_ptr<TGraph> bar(run.get<TGraph>(place + row));
    for (int point = 0; point < bar->GetN(); ++point) {
      for (const double end : {bar->GetPointX(point), bar->GetPointY(point)}) {
        if (std::isfinite(end)) scales[row] = std::max(scales[row], std::abs(end));
      }
    }
    if (scales[row] > 0) sizes.push_back(scales[row]);
  }
  std::sort(sizes.begin(), sizes.end());
  for (const std::string& row : rows) {
    const double ratio = scales[row] > 0 ? scales[row] / sizes[(sizes.size() - 1) / 2] : 1;
    scales[row] = std::pow(10, -std::trunc(std::log10(ratio) + std::copysign(0.3, ratio - 1)));
  }
  return scales;
}

inline void draw_limits(const Run& run, const std::string& figure) {
  const std::string place = "limits/" + figure + "/";
  const auto series = run.list("limits/" + figure);
  const auto rows = run.list("scan/" + run.list("scan").at(0));
  const auto has_first_unit = [&](const std::string& row) {
    return run.unit(row) == run.unit(rows[0]);
  };
  const bool has_one_unit = std::all_of(rows.begin(), rows.end(), has_first_unit);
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

  // Linear limits may be far wider than the others, and leave the frame.
  const auto scales = row_scales(run, place + series[0] + "/", rows);
  std::vector<std::pair<TGraph*, double>> bars, bands;
  Range x;
  const auto include_ends = [&](const TGraph& pairs) {
    for (int point = 0; point < pairs.GetN(); ++point) {
      for (const double end : {pairs.GetPointX(point), pairs.GetPointY(point)}) {
        if (std::isfinite(end)) x.include(end);
      }
    }
  };
  for (std::size_t i = 0; i < series.size(); ++i) {
    bool is_labelled = false;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!run.has(place + series[i] + "/" + rows[row])) continue;
      auto* bar = run.get<TGraph>(place + series[i] + "/" + rows[row]);
      bar->Scale(scales.at(rows[row]), "xy");
      if (series[i] != "linear") include_ends(*bar);
      const bool is_measured = series[i] == "ATLAS" || series[i] == "observed";
      bar->SetLineColor(is_measured ? kBlack : colour(i));
      bar->SetLineWidth(3);
      bars.emplace_back(bar, rows.size() - row - 0.1 - 0.8 * (i + 0.5) / series.size());
      if (const auto band = "bands/" + figure + "/" + series[i] + "/" + rows[row]; run.has(band)) {
        bands.emplace_back(run.get<TGraph>(band), bars.back().second);
        bands.back().first->Scale(scales.at(rows[row]), "xy");
        include_ends(*bands.back().first);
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
  x = x.widened(0.1);
  TH1* frame = canvas.DrawFrame(x.low, 0, x.high, rows.size(),
                                (";Coefficient" + (has_one_unit ? run.unit(rows[0]) : "")).c_str());
  frame->GetYaxis()->SetNdivisions(0);
  for (const auto& [ends, y] : bands) draw_bands(*ends, y, 0.6 / series.size(), x);
  TLine rule;
  rule.SetLineColor(kGray + 1);
  rule.DrawLine(0, 0, 0, rows.size());
  TLatex text;
  text.SetTextAlign(32);
  text.SetTextSize(std::min(has_one_unit ? 0.04 : 0.028, 0.55 / rows.size()));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const double top = rows.size() - row;
    if (row > 0) rule.DrawLine(x.low, top, x.high, top);
    const double scale = scales.at(rows[row]);
    std::string label = has_one_unit ? run.symbol(rows[row]) : run.axis_title(rows[row]);
    if (scale != 1) label += scale < 1 ? Form(" / %g", 1 / scale) : Form(" #times %g", scale);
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
    const std::string lack = "Our backgrounds lack " + run.text("lacking");
    text.SetTextSize(std::min(0.028, 2.0 / lack.size()));
    text.DrawLatexNDC(0.17, bottom - 0.045 * has_atlas - 0.022, lack.c_str());
  }
  caption("Expected 95% limits, " + run.signal() + ", " + run.luminosity() +
          (figure == "summary" ? "" : ", " + figure));
  run.save(canvas);
}

}  // namespace fourtop_plots

void limits(const char* folder = "out", const char* target = "") {
  const fourtop_plots::Run run(folder, target);
  for (const std::string& figure : run.list("limits")) fourtop_plots::draw_limits(run, figure);
}
