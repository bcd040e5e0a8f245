"""The three textbook algorithms, each written out on factors and able to show its work."""
