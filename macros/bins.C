// The bins after the fit, with their uncertainty:  root -l 'macros/bins.C("out")'
#pragma once

#include <TH1.h>
#include <THStack.h>

#include <algorithm>
#include <cmath>

#include "common.h"

void bins(const char* folder = "out", const char* target = "") {
  using namespace fourtop_plots;
  const Run run(folder, target);
  for (const std::string& tagger : run.list("fit")) {
    const std::string place = "fit/" + tagger + "/";
    TCanvas& canvas = new_canvas("bins_" + tagger, 800, 860);
    auto *total = run.get<TH1>(place + "total"), *data = run.get<TH1>(place + "data");
    total->SetFillColor(kGray + 3);
    total->SetFillStyle(3004);
    total->SetLineWidth(0);
    data->SetMarkerStyle(kFullCircle);
    data->SetLineColor(kBlack);

    auto *upper = new TPad("upper", "", 0, 0.5, 1, 1), *lower = new TPad("lower", "", 0, 0, 1, 0.5);
    upper->Draw();
    lower->Draw();
    upper->cd()->SetMargin(0.14, 0.04, 0.03, 0.14);
    upper->SetLogy();
    auto* stack = new THStack();
    auto* legend = new TLegend(0.2, 0.68, 0.93, 0.84);
    legend->SetNColumns(4);
    legend->SetTextSize(0.05);
    std::size_t count = 0;
    for (const std::string& name : run.list(place + "processes")) {
      auto* process = run.get<TH1>(place + "processes/" + name);
      process->SetFillColor(colour(count++));
      process->SetLineColor(kBlack);
      stack->Add(process);
      legend->AddEntry(process, run.sample(name).c_str(), "f");
    }
    legend->AddEntry(total, "Fit #pm 1#sigma", "f");
    legend->AddEntry(data, data->GetTitle(), "ep");
    const double least = 0.1 * total->GetMinimum(0),
                 most = std::max(total->GetMaximum(), data->GetMaximum());
    TH1* frame = upper->DrawFrame(0, least, total->GetNbinsX(), most * std::pow(most / least, 0.45),
                                  ";;Events");
    frame->SetLabelSize(0, "X");
    frame->SetLabelSize(0.065, "Y");
    frame->SetTitleSize(0.07, "Y");
    frame->SetTitleOffset(0.85, "Y");
    stack->Draw("HIST SAME");
    total->Draw("E2 SAME");
    data->Draw("E X0 SAME");
    legend->Draw();
    upper->RedrawAxis();

    lower->cd()->SetMargin(0.14, 0.04, 0.7, 0.02);
    auto *band = static_cast<TH1*>(total->DrawCopy("E2")),
         *ratio = static_cast<TH1*>(data->DrawCopy("E X0 SAME"));
    for (int bin = 1; bin <= total->GetNbinsX(); ++bin) {
      for (TH1* shown : {band, ratio}) {
        shown->SetBinError(bin, shown->GetBinError(bin) / total->GetBinContent(bin));
        shown->SetBinContent(bin, shown->GetBinContent(bin) / total->GetBinContent(bin));
      }
    }
    band->SetTitle((";" +
                    run.text(place + "title", "Lower edges of the score and the second axis") +
                    ";Data / fit")
                       .c_str());
    band->SetMinimum(0);
    band->SetMaximum(std::max(2.1, 1.2 * ratio->GetMaximum()));
    band->GetXaxis()->LabelsOption("v");
    band->SetNdivisions(503, "Y");
    std::size_t longest = 1;
    for (const TObject* label : *total->GetXaxis()->GetLabels()) {
      // ROOT's markup takes no room.
      const TString text = TString(label->GetName())
                               .ReplaceAll("#geq", ">")
                               .ReplaceAll("_{", "")
                               .ReplaceAll("}", "");
      longest = std::max<std::size_t>(longest, text.Length());
    }
    band->SetLabelSize(std::min({0.075, 2.0 / total->GetNbinsX(), 1.6 / longest}), "X");
    band->SetLabelSize(0.065, "Y");
    band->SetTitleSize(0.07, "XY");
    band->SetTitleOffset(5.3, "X");
    band->SetTitleOffset(0.85, "Y");
    canvas.cd();
    caption(tagger + ", " + data_label(run.text(place + "luminosity")) + ", after the fit of #mu");
    run.save(canvas);
  }
}
