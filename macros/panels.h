// Figures of several panels under one caption and one legend, and the curves that go in them.
#pragma once

#include <TGraph.h>
#include <TH1.h>
#include <TLine.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <sstream>

#include "common.h"

namespace fourtop_plots {

class Panels {
 public:
  /// The legend has room for `entries`.
  Panels(const std::string& name, int count, int entries, const std::string& caption)
      : columns_(count == 4 ? 2 : std::min(count, count > 6 ? 4 : 3)),
        rows_((count + columns_ - 1) / columns_),
        per_line_(2 * columns_),
        header_(kLine * (1.3 + (entries + per_line_ - 1) / per_line_)),
        canvas_(new_canvas(name, 600 * columns_, kHeight * rows_ + header_)) {
    const double line = kLine / (kHeight * rows_ + header_), top = 1 - header_ / kLine * line;
    const double left = 0.15 / columns_, size = 24.0 / std::min(canvas_.GetWw(), canvas_.GetWh());
    TLatex text;
    text.SetTextSize(size);
    text.DrawLatexNDC(left, 1 - 0.85 * line, caption.c_str());
    const int used = std::clamp(entries, 1, per_line_);
    legend_ = new TLegend(left, top, left + (0.98 - left) * used / per_line_, 1 - 1.3 * line);
    legend_->SetNColumns(used);
    legend_->SetTextSize(size);
    legend_->SetMargin(0.22);
    legend_->Draw();
    grid_ = new TPad("panels", "", 0, 0, 1, top);
    grid_->Draw();
    grid_->Divide(columns_, rows_, 0.002, 0.002);
  }

  void next() { grid_->cd(++current_)->SetMargin(0.15, 0.055, 0.14, 0.04); }

  /// Once for each label.
  void label(TObject* object, const std::string& text, const char* option = "l") {
    if (!text.empty() && labels_.insert(text).second)
      legend_->AddEntry(object, text.c_str(), option);
  }

  TCanvas& canvas() { return canvas_; }

 private:
  static constexpr double kHeight = 500, kLine = 38;  // in pixels

  int columns_, rows_, per_line_, current_ = 0;
  double header_;
  TCanvas& canvas_;
  TLegend* legend_;
  TPad* grid_;
  std::set<std::string> labels_;
};

/// Ends at (x, y), as shares of the pad.
inline void name_panel(const std::string& name, double x = 0.9, double y = 0.88) {
  TLatex text;
  text.SetTextAlign(31);
  text.DrawLatexNDC(x, y, name.c_str());
}

/// A graph, or a folder of graphs, and how to draw it.
struct Curve {
  std::string place, label;
  int colour, style;
};

struct Range {
  double low = 0, high = 0;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  Range widened(double share) const {
    const double margin = high > low ? share * (high - low) : 1;
    return {low - margin, high + margin};
  }
};

inline TGraph* styled(const Run& run, const std::string& place, const Curve& curve,
                      Panels& panels) {
  auto* graph = run.get<TGraph>(place);
  graph->SetLineColor(curve.colour);
  graph->SetLineStyle(curve.style);
  graph->SetLineWidth(3);
  if (graph->GetN() > 0) panels.label(graph, curve.label);
  return graph;
}

/// In the pad's frame. ROOT's PNGs start the dashes afresh at each vertex, so they are cut here.
inline void draw_line(TGraph* line) {
  std::istringstream pattern(gStyle->GetLineStyleString(line->GetLineStyle()));
  const std::vector<double> lengths(std::istream_iterator<double>{pattern}, {});
  if (lengths.empty()) return line->Draw("L");
  constexpr double kUnitsInFrame = 1300;
  const double width = gPad->GetUxmax() - gPad->GetUxmin(),
               height = gPad->GetUymax() - gPad->GetUymin();
  std::size_t piece = 0;
  double left = lengths[0], x = line->GetPointX(0), y = line->GetPointY(0);
  TGraph dash(1, &x, &y);
  dash.SetLineColor(line->GetLineColor());
  dash.SetLineWidth(line->GetLineWidth());
  const auto end_piece = [&] {
    const bool is_seen = y < gPad->GetUymax() + 0.1 * height;
    if (piece++ % 2 == 0 && is_seen) dash.DrawGraph(dash.GetN(), dash.GetX(), dash.GetY(), "L");
    left = lengths[piece % lengths.size()];
    dash.Set(0);
    dash.AddPoint(x, y);
  };
  for (int i = 1; i < line->GetN();) {
    const double dx = line->GetPointX(i) - x, dy = line->GetPointY(i) - y;
    const double length = kUnitsInFrame * std::hypot(dx / width, dy / height);
    const double share = length > left ? left / length : 1;
    dash.AddPoint(x += share * dx, y += share * dy);
    left -= length;
    if (share < 1 || ++i == line->GetN()) end_piece();
  }
}

inline void say_refused() {
  TLatex text;
  text.SetTextAlign(22);
  text.DrawLatexNDC(0.55, 0.75, "Refused; see the tables");
}

/// In the next panel. `plane` is two coefficients with a comma between.
inline void draw_plane(const Run& run, Panels& panels, const std::string& plane,
                       const std::vector<Curve>& curves) {
  panels.next();
  std::vector<TGraph*> lines;
  Range x, y;
  for (const Curve& curve : curves) {
    for (const std::string& name : run.list(curve.place)) {
      TGraph* line = lines.emplace_back(styled(run, curve.place + "/" + name, curve, panels));
      for (int i = 0; i < line->GetN(); ++i) {
        x.include(line->GetPointX(i));
        y.include(line->GetPointY(i));
      }
    }
  }
  x = x.widened(0.08);
  y = y.widened(0.08);
  const std::size_t comma = plane.find(',');
  const std::string axes =
      ";" + run.axis_title(plane.substr(0, comma)) + ";" + run.axis_title(plane.substr(comma + 1));
  gPad->DrawFrame(x.low, y.low, x.high, y.high, axes.c_str())->SetNdivisions(508, "XY");
  for (TGraph* line : lines) draw_line(line);
  if (lines.empty()) say_refused();
  TLatex standard;
  standard.SetTextAlign(22);
  standard.DrawLatex(0, 0, "+");
}

/// The thresholds that a scan's 68% and 95% limits come from, as thin lines in its colour.
inline void draw_levels(const Run& run, const Curve& curve, Range x, bool are_named) {
  for (const auto& [level, wilks] : {std::pair{"68", 1.0}, {"95", 3.84}}) {
    const std::string place = "levels/" + curve.place + "/" + level;
    TGraph* line = run.has(place) ? run.get<TGraph>(place) : new TGraph();
    if (line->GetN() == 0) line->AddPoint(0, wilks);
    line->AddPoint(std::max(x.high, line->GetPointX(line->GetN() - 1)),
                   line->GetPointY(line->GetN() - 1));
    line->AddPoint(std::min(x.low, line->GetPointX(0)), line->GetPointY(0));
    line->Sort();
    line->SetLineColor(curve.colour);
    line->SetLineWidth(1);
    line->SetBit(TObject::kCanDelete);
    line->Draw("L");
    if (!are_named) continue;
    TLatex text;
    text.SetTextSize(0.04);
    text.SetTextColor(kGray + 2);
    text.DrawLatex(x.low + 0.02 * (x.high - x.low), line->Eval(x.low) - 0.55, Form("%s%%", level));
  }
}

/// In the next panel.
inline void draw_scans(const Run& run, Panels& panels, const std::string& coefficient,
                       const std::vector<Curve>& curves) {
  constexpr double kTop = 8;
  panels.next();
  std::vector<std::pair<TGraph*, Curve>> scans;
  Range x;
  for (const Curve& curve : curves) {
    if (!run.has(curve.place)) continue;
    TGraph* scan = styled(run, curve.place, curve, panels);
    for (int i = 0; i < scan->GetN(); ++i) {
      if (scan->GetPointY(i) < kTop) x.include(scan->GetPointX(i));
    }
    for (int i = 0; i < scan->GetN(); ++i) scan->SetPointY(i, std::min(scan->GetPointY(i), 1e3));
    if (scan->GetN() > 0) scans.emplace_back(scan, curve);
  }
  x = x.widened(0.14);
  const std::string axes = ";" + run.axis_title(coefficient) + ";#minus2 #Delta ln L";
  gPad->DrawFrame(x.low, 0, x.high, kTop, axes.c_str())->SetNdivisions(508, "X");
  for (const auto& [scan, curve] : scans) draw_levels(run, curve, x, scan == scans[0].first);
  for (const auto& [scan, curve] : scans) draw_line(scan);
  if (scans.empty()) say_refused();
}

}  // namespace fourtop_plots
