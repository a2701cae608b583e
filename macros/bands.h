// An expected limit against mass, with its bands.
#pragma once

#include "panels.h"

namespace fourtop_plots {

inline std::string data_set_label(const Run& run, const std::string& key) {
  return key == "observed" ? run.observed() : "Expected, " + data_label(key);
}

/// A single mass is drawn as a short stretch, since a point has no band.
inline TGraph* stretched(TGraph* graph) {
  if (graph->GetN() == 1) {
    const double mass = graph->GetPointX(0), value = graph->GetPointY(0);
    graph->SetPoint(0, 0.98 * mass, value);
    graph->AddPoint(1.02 * mass, value);
  }
  return graph;
}

inline Range mass_range(const TGraph& graph) {
  return graph.GetN() ? Range{graph.GetPointX(0), graph.GetPointX(graph.GetN() - 1)} : Range{0, 1};
}

inline void draw_frame(Range masses, double top, const std::string& titles) {
  TH1* frame = gPad->DrawFrame(masses.low, 0, masses.high, top, titles.c_str());
  frame->SetNdivisions(505, "XY");
  frame->SetLabelOffset(0.015, "XY");
}

/// Between two graphs of the same masses.
inline TGraph* area(const TGraph& low, const TGraph& high) {
  auto* outline = new TGraph(low);
  for (int i = high.GetN(); i-- > 0;) outline->AddPoint(high.GetPointX(i), high.GetPointY(i));
  outline->SetBit(TObject::kCanDelete);
  outline->SetLineWidth(0);
  return outline;
}

inline void draw_curve(const Run& run, Panels& panels, const Curve& curve) {
  if (!run.has(curve.place)) return;
  TGraph* line = stretched(styled(run, curve.place, curve, panels));
  // Where no limit was found, the line leaves the frame at once.
  const double ceiling = 100 * gPad->GetUymax();
  for (int i = 0; i < line->GetN(); ++i) line->SetPointY(i, std::min(line->GetPointY(i), ceiling));
  if (line->GetN() > 0) draw_line(line);
}

/// In the pad's frame.
inline void draw_bands(const Run& run, Panels& panels, const std::string& place) {
  const auto level = [&](const std::string& name) {
    return std::unique_ptr<TGraph>(stretched(run.get<TGraph>(place + "/" + name)));
  };
  if (level("median")->GetN() == 0) return say_refused();
  for (const std::string sigmas : {"2", "1"}) {
    TGraph* band = area(*level("minus" + sigmas), *level("plus" + sigmas));
    band->SetFillColor(TColor::GetColor(sigmas == "1" ? "#85D1FB" : "#FFDF7F"));
    band->Draw("F");
    panels.label(band, "#pm" + sigmas + "#sigma", "f");
  }
}

inline void draw_limit(const Run& run, Panels& panels, const std::string& place) {
  draw_curve(run, panels, {place + "/median", "Expected", kBlack, 7});
  draw_curve(run, panels, {place + "/observed", "Observed", kBlack, kSolid});
}

}  // namespace fourtop_plots
