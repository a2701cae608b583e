// The reach in H-hat, the BSM paper's Fig. 5:  root -l 'macros/hhat.C("out")'
#pragma once

#include "panels.h"

void hhat(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  const std::string methods[] = {"profiled", "counting"};
  for (const std::string& tagger : run.list("hhat")) {
    const std::string home = "hhat/" + tagger + "/";
    const auto luminosities = run.list(home + "significance/profiled");
    Panels panels("hhat_" + tagger, 2, 2 + luminosities.size(),
                  tagger + ", expected; counting has no systematic uncertainty");
    std::vector<TGraph*> needed, significances;
    Range x, y;
    for (std::size_t m = 0; m < std::size(methods); ++m) {
      const Curve curve{"", m ? "Counting" : "Profiled", kBlack, line_style(m)};
      needed.push_back(styled(run, home + "luminosity/" + methods[m], curve, panels));
    }
    for (std::size_t m = 0; m < std::size(methods); ++m) {
      for (std::size_t i = 0; i < luminosities.size(); ++i) {
        const Curve curve{"", m ? "" : data_label(luminosities[i]), colour(i), line_style(m)};
        const std::string place = home + "significance/" + methods[m] + "/" + luminosities[i];
        TGraph* line = significances.emplace_back(styled(run, place, curve, panels));
        for (int point = 0; point < line->GetN(); ++point) {
          x.include(line->GetPointX(point));
          y.include(line->GetPointY(point));
        }
      }
    }
    panels.next();
    gPad->DrawFrame(0, 0, x.high, 1.05 * y.high, ";#hat{H};Significance")->SetNdivisions(505, "X");
    for (TGraph* line : significances) {
      if (line->GetN() > 0) draw_line(line);
    }
    panels.next();
    gPad->SetLogy();
    gPad->DrawFrame(0, 10, x.high, 1e5, ";#hat{H};Luminosity for 3#sigma [fb^{#minus1}]")
        ->SetNdivisions(505, "X");
    for (TGraph* line : needed) {
      if (line->GetN() > 0) line->Draw("L");
    }
    run.save(panels.canvas());
  }
}
