"""What a tape costs and what it can hold. Callers weigh these without loading any kernel."""

NODE_COST = 1.5
"""Storing a node, in multiply-adds."""

COMPILING_SECONDS_A_TERM = 150e-9

SAFE_TOTAL = 1e-250
"""A case that is less probable than this may have lost something to underflow."""

LEAST_TABLES_TO_WIDEN = 100
"""With fewer, such cases are too rare and too quick on arrays to be worth one more kernel."""
