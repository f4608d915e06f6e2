"""The built-in example: well-known films and simulated viewers."""
