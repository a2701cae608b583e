"""The BSM paper's hypotheses. Each gives its part of results.json, figures and exports."""
