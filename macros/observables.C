// Shapes of tagged events, the paper's Fig. 2:  root -l 'macros/observables.C("out")'
#pragma once

#include "panels.h"

void observables(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  const std::pair<std::string, std::string> titles[] = {
      {"jet1_pt", "p_{T} of the leading jet [GeV]"},
      {"lepton1_pt", "p_{T} of the leading lepton [GeV]"},
      {"lepton_share", "The leptons' share of H_{T}"},
      {"jet_lepton_distance", "#DeltaR of the leading jet and lepton"}};
  for (const std::string& tagger : run.list("observables")) {
    const std::string home = "observables/" + tagger + "/";
    std::vector<std::string> shapes;
    for (const std::string kind : {"background", "benchmark", "signal"}) {
      for (const std::string& name : run.list(home + "jet1_pt/" + kind)) {
        shapes.push_back(kind + "/" + name);
      }
    }
    if (shapes.empty()) continue;
    Panels panels("observables_" + tagger, std::size(titles), shapes.size(),
                  "Simulation, " + tagger + " score above " + run.text(home + "threshold"));
    for (const auto& [observable, title] : titles) {
      panels.next();
      TH1* frame = nullptr;
      double highest = 0;
      for (std::size_t i = 0; i < shapes.size(); ++i) {
        auto* shape = run.get<TH1>(home + observable + "/" + shapes[i]);
        const std::size_t slash = shapes[i].find('/');
        const std::string kind = shapes[i].substr(0, slash),
                          axes = ";" + title + ";Share of events";
        if (!frame) frame = gPad->DrawFrame(0, 0, shape->GetXaxis()->GetXmax(), 1, axes.c_str());
        shape->SetLineColor(kind == "signal" ? kBlack : colour(i));
        shape->SetLineStyle(line_style(kind == "background"));
        shape->SetLineWidth(kind == "background" ? 2 : 3);
        shape->Draw("HIST SAME");
        panels.label(shape,
                     kind == "signal" ? run.signal() : run.sample(shapes[i].substr(slash + 1)));
        highest = std::max(highest, shape->GetMaximum());
      }
      frame->SetNdivisions(505, "X");
      frame->SetMaximum(1.12 * highest);
    }
    run.save(panels.canvas());
  }
}
