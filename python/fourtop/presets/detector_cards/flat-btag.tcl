# Tags 70% of the b jets within the tracker, and no other jet.
set BTagging::EfficiencyFormula {0 {0.0} 5 {0.7 * (abs(eta) < 2.5)}}
# The stock 0.5 is wider than these jets, and would label a b jet's neighbour in one event of ten.
set JetFlavorAssociation::DeltaR 0.3
