"""How large and how deep a model file may be. `model.tables` limits the size of each table."""

MAX_BYTES = 500_000_000
"""A file's size, once decompressed."""

MAX_DEPTH = 100
"""Brackets within brackets, or elements within elements."""

TOO_DEEP = f"the nesting is past the limit of {MAX_DEPTH} levels"
