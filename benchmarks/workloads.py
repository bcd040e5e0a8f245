"""The reference networks, and the cases that are put to them."""

import gzip
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import abduce
from abduce import Network, Posterior
from abduce.runtime.arrays import Floats
from benchmarks.harness import ROOT
from benchmarks.peers import Findings, Tables

DATA = ROOT.parent / "shared" / "data"
HEPAR = DATA / "formats/xdsl/problog__Hepar_II.xdsl"
NETWORKS = (
    *("asia", "alarm", "insurance", "hepar2", "win95pts", "pathfinder", "water", "andes", "pigs"),
    *("mildew", "diabetes", "barley", "munin", "link", "munin1"),
)


@cache
def network_named(name: str) -> Network:
    network = abduce.load(DATA / f"networks/{name}.bif.gz")
    assert isinstance(network, Network)
    return network


def unpacked(name: str, folder: str | Path) -> Path:
    """A reference network as a plain BIF file, which every peer can open."""
    path = Path(folder) / f"{name}.bif"
    path.write_bytes(gzip.decompress((DATA / f"networks/{name}.bif.gz").read_bytes()))
    return path


def tables_of(network: Network) -> Tables:
    return {n: (v.states, v.parents, network.table(n)) for n, v in network.variables.items()}


def with_blanks(cases: pl.DataFrame, share: float, seed: int = 1) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    seen = (pl.Series(random.random(cases.height) >= share) for _ in cases.columns)
    return cases.select(
        pl.when(mask).then(column).alias(column.name)
        for mask, column in zip(seen, cases, strict=True)
    )


def leaf_cases(network: Network, count: int) -> pl.DataFrame:
    """Cases drawn from the network, in each of which every leaf is seen with probability a half."""
    leaves = [name for name in network.variables if not network.children(name)]
    return with_blanks(abduce.sample(network, count).select(leaves), 0.5)


def as_findings(cases: pl.DataFrame) -> list[Findings]:
    return [{k: v for k, v in row.items() if v is not None} for row in cases.to_dicts()]


def flat(posterior: Posterior, names: Iterable[str] = ()) -> Floats:
    return np.concatenate([np.asarray(posterior[name]) for name in names or posterior])
