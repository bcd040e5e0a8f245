"""Variables, networks, factors and evidence. Nothing here knows about inference."""
