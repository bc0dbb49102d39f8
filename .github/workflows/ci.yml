name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 240
    env:
      CCACHE_DIR: /tmp/cache/ccache
      XDG_CACHE_HOME: /tmp/cache
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: actions/cache@v4
        with:
          path: /tmp/cache
          key: build-${{ github.run_id }}
          restore-keys: build-
      - run: .ci/run
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: The slow builds and the fuzzers, weekly or on request
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: .ci/full && .ci/fuzz
