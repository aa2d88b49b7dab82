# These run the project's own tools, so their versions are those that pyproject.toml pins.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: uv run ruff check --fix --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: uv run ruff format --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: mypy
        name: mypy
        entry: uv run mypy
        language: system
        files: ^(packages/.*\.py|pyproject\.toml)$
        pass_filenames: false
      - id: lint-imports
        name: lint-imports
        entry: uv run lint-imports --no-logo
        language: system
        files: ^(packages/.*\.py|pyproject\.toml)$
        pass_filenames: false
