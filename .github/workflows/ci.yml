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
  every-change:
    strategy:
      fail-fast: false
      matrix:
        part: [tests, install, sanitize, lint]
    uses: ./.github/workflows/part.yml
    with:
      command: .ci/run ${{ matrix.part }}

  aarch64:
    uses: ./.github/workflows/part.yml
    with:
      command: .ci/full aarch64

  on-arm:
    uses: ./.github/workflows/part.yml
    with:
      runner: ubuntu-24.04-arm
      command: ./run-tests

  ports:
    strategy:
      matrix:
        target: [x86_64-windows-gnu, aarch64-macos]
    uses: ./.github/workflows/part.yml
    with:
      command: scripts/cross-build ${{ matrix.target }} -DMUNTIN_BUILD_TESTS=ON
      programs: ${{ matrix.target }}

  on-their-systems:
    needs: ports
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: windows-latest, target: x86_64-windows-gnu}
          - {runner: macos-latest, target: aarch64-macos}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: bin
      - run: chmod +x bin/*
      - run: bin/muntin info
      - run: bin/muntin verify examples/quickstart/model.onnx examples/quickstart/picture.png
      - run: bin/muntin_tests --gtest_brief=1

  weekly:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        part: [clang, options, highway, sanitize, models, decoders, packages, drivers, rust, ports, hardware, wheel]
    uses: ./.github/workflows/part.yml
    with:
      command: .ci/full ${{ matrix.part }}

  fuzz:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    uses: ./.github/workflows/part.yml
    with:
      command: .ci/fuzz
