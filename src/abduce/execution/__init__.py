"""Running plans: on arrays a step at a time (`dense`), or unrolled into a `tape`."""
