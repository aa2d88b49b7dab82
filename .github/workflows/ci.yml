name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    defaults:
      run:
        shell: bash
    env:
      UV_PYTHON_PREFERENCE: only-system
    steps:
      - name: Keep line endings, since the tests compare bytes
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          # The last one is the default. `make test-versions` uses the oldest and the newest.
          python-version: |
            3.14
            3.11
      - run: python -m pip install "uv>=0.13.15"

      - name: All checks, the version ranges and the packages
        if: runner.os == 'Linux'
        run: bash .ci/run

      - name: All checks
        if: runner.os == 'macOS'
        run: make test

      - name: The core's tests
        if: runner.os == 'Windows'
        run: uv run pytest -q -n auto tests/core
