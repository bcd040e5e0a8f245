"""Answering questions about a model: the engine, the classic algorithms, and sampling."""
