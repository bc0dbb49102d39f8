name: One part of CI

on:
  workflow_call:
    inputs:
      command:
        type: string
        required: true
      runner:
        type: string
        default: ubuntu-latest
      programs:
        description: A target of scripts/cross-build, whose programs a later job needs
        type: string
        default: ""

permissions:
  contents: read

jobs:
  run:
    runs-on: ${{ inputs.runner }}
    container: debian:12
    timeout-minutes: 120
    env:
      CCACHE_DIR: /tmp/cache/ccache
      XDG_CACHE_HOME: /tmp/cache
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates git python3
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: actions/cache@v4
        with:
          path: /tmp/cache
          key: ${{ inputs.command }} ${{ github.run_id }}
          restore-keys: ${{ inputs.command }}
      - if: endsWith(inputs.command, 'highway') || endsWith(inputs.command, 'wheel')
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: ${{ inputs.command }}
      - if: inputs.programs
        uses: actions/upload-artifact@v4
        with:
          name: ${{ inputs.programs }}
          path: build/ports/${{ inputs.programs }}/build/bin
