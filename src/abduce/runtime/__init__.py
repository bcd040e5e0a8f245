"""What the program needs of the machine: files, memory, threads, compiled kernels, progress."""
