// The selected events, the BSM paper's Figs. 1 and 2:  root -l 'macros/shapes.C("out")'
#pragma once

#include <TH2.h>

#include "panels.h"

namespace fourtop_plots {

inline void draw_shapes(const Run& run, Panels& panels, const std::string& place) {
  constexpr double kLeast = 1e-3;
  panels.next();
  gPad->SetLogy();
  TH1* frame = nullptr;
  std::size_t count = 0, signals = 0;
  for (const std::string role : {"background", "signal"}) {
    for (const std::string& sample : run.list(place + "/" + role)) {
      auto* shape = run.get<TH1>(place + "/" + role + "/" + sample);
      if (!frame) {
        const TAxis& x = *shape->GetXaxis();
        frame = gPad->DrawFrame(x.GetXmin(), kLeast, x.GetXmax(), 1.5, ";;Share of events");
        frame->SetXTitle(shape->GetTitle());
        frame->SetNdivisions(505, "X");
      }
      const bool is_signal = role == "signal";
      shape->SetLineColor(is_signal ? kBlack : colour(count));
      shape->SetLineStyle(is_signal ? line_style(signals++) : line_style(count++ % 2));
      shape->SetLineWidth(is_signal ? 4 : 2);
      shape->Draw("HIST SAME");
      panels.label(shape, run.sample(sample));
    }
  }
}

}  // namespace fourtop_plots

void shapes(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& channel : run.list("shapes")) {
    const std::string home = "shapes/" + channel + "/", about = "Simulation, " + channel;
    const std::string suffix = channel == "all regions" ? "all" : channel;
    const auto observables = run.list("shapes/" + channel);
    const std::size_t samples = run.list(home + observables[0] + "/signal").size() +
                                run.list(home + observables[0] + "/background").size();
    Panels panels("shapes_" + suffix, observables.size(), samples, about);
    for (const std::string& observable : observables) draw_shapes(run, panels, home + observable);
    run.save(panels.canvas());

    if (!run.has("planes/" + channel)) continue;
    Panels planes("planes_" + suffix, 2, 0, about + ", share of events");
    gStyle->SetPalette(kCividis);
    for (const std::string role : {"signal", "background"}) {
      planes.next();
      gPad->SetMargin(0.18, 0.14, 0.14, 0.04);
      gPad->SetLogz();
      auto* plane = run.get<TH2>("planes/" + channel + "/" + role);
      plane->UseCurrentStyle();
      plane->SetNdivisions(505, "XY");
      plane->SetTitleOffset(1.6, "Y");
      plane->GetZaxis()->SetRangeUser(1e-5, 0.2);
      plane->Draw("COLZ");
      name_panel(role == "signal" ? run.signal() : "Backgrounds", 0.83, 0.19);
    }
    run.save(planes.canvas());
  }
}
