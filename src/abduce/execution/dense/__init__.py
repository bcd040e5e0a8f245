"""Running a plan on whole arrays. It needs no warm-up, and no number is too small for it."""
