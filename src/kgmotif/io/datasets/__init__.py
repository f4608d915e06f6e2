"""Data sets in the layouts that their publishers use."""
