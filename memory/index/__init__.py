"""Vectors, and finding the nearest."""
