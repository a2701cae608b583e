// The top's Yukawa coupling, the paper's Fig. 4 and more:  root -l 'macros/yukawa.C("out")'
#pragma once

#include "panels.h"

namespace fourtop_plots {

/// Above the panel's frame: `at_zero` − 0.061 × the coefficient, which falls to the right.
inline void draw_coupling_axis(double at_zero, const char* title) {
  gPad->SetTopMargin(0.13);
  gPad->SetTickx(0);
  constexpr double kShift = 0.061;
  const double low = gPad->GetUxmin(), high = gPad->GetUxmax(), top = gPad->GetUymax();
  const double tick = 0.03 * (top - gPad->GetUymin());
  const double step = std::exp2(std::ceil(std::log2(kShift * (high - low) / 6)));
  TLatex text;
  text.SetTextAlign(21);
  text.SetTextSize(0.045);
  for (int i = std::ceil((at_zero - kShift * high) / step); i * step < at_zero - kShift * low;
       ++i) {
    const double x = (at_zero - i * step) / kShift;
    TLine().DrawLine(x, top, x, top - tick);
    text.DrawLatex(x, top + tick / 2, Form("%s%g", i < 0 ? "#minus" : "", std::abs(i * step)));
  }
  text.SetTextAlign(33);
  text.SetTextSize(0.05);
  text.DrawLatexNDC(0.945, 0.995, title);
}

}  // namespace fourtop_plots

void yukawa(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  const std::string first = run.text("luminosity"), plane = "ctHRe,ctHIm";
  for (const std::string& tagger : run.list("other_scans")) {
    const std::string scans = "scan/" + tagger + "/", contour = "contour/" + tagger + "/";
    std::vector<std::string> coefficients;
    for (const std::string name : {"ctHRe", "ctHIm"}) {
      if (run.has(scans + name)) coefficients.push_back(name);
    }
    if (coefficients.empty()) continue;
    const std::string whole = contour + "likelihood/" + plane;
    const bool has_data = run.has(scans + coefficients[0] + "/observed");
    Panels panels("yukawa_" + tagger, coefficients.size() + run.has(whole), 4 + has_data,
                  tagger + ", " + run.luminosity() + "; contours are at 95% unless marked");
    const std::vector<std::string> others{"four_tops_alone", "paper"};
    for (const std::string& name : coefficients) {
      std::vector<Curve> curves{{scans + name + "/" + first, "Likelihood", colour(0), kSolid},
                                {scans + name + "/observed", run.observed(), kBlack, kSolid}};
      for (std::size_t i = 0; i < others.size(); ++i) {
        curves.push_back({"other_scans/" + tagger + "/" + others[i] + "/" + name + "/" + first,
                          method_label(others[i]), colour(2 - i), line_style(i + 1)});
      }
      draw_scans(run, panels, name, curves);
      draw_coupling_axis(name == "ctHRe", name == "ctHRe" ? "a_{t}" : "b_{t}");
    }
    if (run.has(whole)) {
      std::vector<Curve> curves{
          {whole + "/" + first + "/95", "", colour(0), kSolid},
          {whole + "/" + first + "/68", "Likelihood, 68%", colour(4), line_style(3)},
          {whole + "/observed/95", "", kBlack, kSolid}};
      for (std::size_t i = 0; i < others.size(); ++i) {
        curves.push_back({contour + others[i] + "/" + plane + "/" + first + "/95", "",
                          colour(2 - i), line_style(i + 1)});
      }
      draw_plane(run, panels, plane, curves);
      draw_coupling_axis(1, "a_{t}");
    }
    run.save(panels.canvas());
  }
}
