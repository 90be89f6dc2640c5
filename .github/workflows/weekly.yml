name: Weekly

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        target: [newest, oldest, links]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        id: latest
        with:
          python-version: "3.x"
          check-latest: true
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - run: make ${{ matrix.target }} NEWEST_PYTHON=${{ steps.latest.outputs.python-path }}
