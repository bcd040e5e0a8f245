"""Times abduce beside its peers on the same work, and checks the answers."""
