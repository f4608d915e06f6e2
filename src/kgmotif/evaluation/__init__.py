"""Splits, metrics and comparison of models."""
