"""One module a group of benchmarks. Each has `run(report)`."""
