// A scalar's two terms, the BSM paper's Fig. 6:  root -l 'macros/top_pairs.C("out")'
#pragma once

#include "panels.h"

void top_pairs(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& parity : run.list("top_pairs")) {
    const std::string home = "top_pairs/" + parity + "/";
    const auto masses = run.list("top_pairs/" + parity), widths = run.list(home + masses[0]);
    Panels panels("top_pairs_" + parity, masses.size(), 2 * widths.size(),
                  "CP-" + parity + ", #xi = 1, generated tops");
    for (const std::string& mass : masses) {
      panels.next();
      gPad->SetLeftMargin(0.19);
      std::vector<TH1*> terms;
      Range y;
      for (const std::string term : {"resonance", "interference"}) {
        for (std::size_t i = 0; i < widths.size(); ++i) {
          TH1* shape = terms.emplace_back(run.get<TH1>(home + mass + "/" + widths[i] + "/" + term));
          shape->SetLineColor(colour(i));
          shape->SetLineStyle(term == "resonance" ? kSolid : kDashed);
          shape->SetLineWidth(3);
          panels.label(shape, term + ", " + widths[i] + "%");
          y.include(shape->GetMinimum());
          y.include(shape->GetMaximum());
        }
      }
      y = y.widened(0.06);
      const TAxis& x = *terms[0]->GetXaxis();
      TH1* frame = gPad->DrawFrame(x.GetXmin(), y.low, x.GetXmax(), y.high,
                                   ";Nearest m_{t#bar{t}} [GeV];d#sigma/dm [fb/GeV]");
      frame->SetNdivisions(505, "XY");
      frame->SetTitleOffset(1.8, "Y");
      frame->GetYaxis()->SetNoExponent();
      for (TH1* shape : terms) shape->Draw("HIST SAME");
      name_panel(mass + " GeV");
    }
    run.save(panels.canvas());
  }
}
