"""Frequent subgraphs of knowledge graphs, and recommendations with reasons you can check."""
