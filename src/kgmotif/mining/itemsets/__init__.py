"""The fast route for units that are one abstract root with concrete leaves.

Such a unit is just a set of facts, and a pattern is a subset, so no graph matching is needed.
"""
