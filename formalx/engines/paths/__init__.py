"""Shortest paths and minimum cuts, for connectivity games."""
