"""Tables of cases: from files and frames to state codes, and from results back to tables."""
