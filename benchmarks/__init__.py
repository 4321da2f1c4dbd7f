"""Benchmarks. Each prints ratios that are measured in one run, as a Markdown table."""
