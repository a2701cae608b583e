# Tags 70% of the b jets within the tracker, and no other jet.
set BTagging::EfficiencyFormula {0 {0.0} 5 {0.7 * (abs(eta) < 2.5)}}
