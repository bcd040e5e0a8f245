"""Drawing cases from a network, each variable after its parents."""

from abduce.inference.sampling.frames import sample, sample_batches

__all__ = ["sample", "sample_batches"]
