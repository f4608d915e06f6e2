"""Recommenders behind one interface, their reasons and their file."""
