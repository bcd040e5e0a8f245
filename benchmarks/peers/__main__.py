"""Run `module.function` on the arguments in a file, and put the result in their place."""

import pickle
import sys
from importlib import import_module
from pathlib import Path

module, function = sys.argv[1].split(".")
path = Path(sys.argv[2])
job = getattr(import_module(f"benchmarks.peers.{module}"), function)
path.write_bytes(pickle.dumps(job(*pickle.loads(path.read_bytes()))))
