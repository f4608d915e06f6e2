# The hooks run the tools in .venv, at the versions of the lock file. Install them with `make hooks`.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: Ruff's rules
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types_or: [python, pyi]
      - id: ruff-format
        name: Ruff's format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types_or: [python, pyi, markdown]
      - id: import-linter
        name: Layers and import circles
        entry: .venv/bin/lint-imports
        language: system
        files: ^(src/|pyproject\.toml)
        pass_filenames: false
