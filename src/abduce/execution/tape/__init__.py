"""A plan unrolled into single multiply-adds, simplified, and run by a fixed SIMD kernel.

The stages are `unroll`, `simplify`, `differentiate`, `assemble`; `compiler` joins them up.
"""
