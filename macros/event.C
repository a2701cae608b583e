// One event as its hypergraph:  root -l 'macros/event.C("out")'
#pragma once

#include <TGraph.h>
#include <TH1.h>

#include <tuple>

#include "common.h"

void event(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  if (!run.has("event")) return;
  TCanvas& canvas = new_canvas("event", 800, 720);
  canvas.SetRightMargin(0.27);
  canvas.DrawFrame(-3, -3.6, 3, 3.6, ";#eta;#phi");
  auto* legend = new TLegend(0.745, 0.45, 0.99, 0.93);
  legend->SetTextSize(0.036);
  const auto for_each_graph = [&](const std::string& place, const char* option, auto prepare) {
    for (const std::string& name : run.list(place)) {
      auto* graph = run.get<TGraph>(place + "/" + name);
      prepare(*graph);
      graph->Draw(option);
      if (name == run.list(place)[0])
        legend->AddEntry(graph, gSystem->BaseName(place.c_str()), option);
    }
  };

  for_each_graph("event/edges/hadronic top", "f", [](TGraph& edge) {
    edge.SetFillColorAlpha(colour(4), 0.2);
    edge.SetLineWidth(0);
  });
  for_each_graph("event/edges/leptonic top", "l", [](TGraph& edge) {
    edge.AddPoint(edge.GetPointX(0), edge.GetPointY(0));
    edge.SetLineColor(colour(1));
    edge.SetLineStyle(line_style(1));
    edge.SetLineWidth(2);
  });
  for_each_graph("event/edges/pair", "l", [](TGraph& edge) {
    edge.SetLineColor(kGray + 2);
    edge.SetLineWidth(2);
  });
  const std::tuple<std::string, int, int> kinds[] = {{"b jet", kFullSquare, colour(0)},
                                                     {"light jet", kFullCircle, colour(2)},
                                                     {"electron", kFullTriangleUp, colour(5)},
                                                     {"muon", kFullTriangleDown, colour(3)},
                                                     {"MET", kFullStar, kBlack}};
  TLatex text;
  text.SetTextSize(0.03);
  for (const auto& kind : kinds) {
    for_each_graph("event/nodes/" + std::get<0>(kind), "p", [&](TGraph& node) {
      node.SetMarkerStyle(std::get<1>(kind));
      node.SetMarkerColor(std::get<2>(kind));
      node.SetMarkerSize(2.4);
      text.DrawLatex(node.GetPointX(0) + 0.14, node.GetPointY(0) + 0.1, node.GetTitle());
    });
  }
  legend->Draw();
  caption("Simulated four tops, score " + run.text("event/score") + "; p_{T} in GeV");
  run.save(canvas);
}
