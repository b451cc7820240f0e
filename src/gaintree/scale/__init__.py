"""Counting outside memory, on DuckDB and Spark."""
