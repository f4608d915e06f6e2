"""Dataset descriptions, written in TOML or inferred, which turn ordinary tables into facts."""
