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

  weekly:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        part: [clang, options, highway, sanitize, models, drivers, hardware, wheel]
    uses: ./.github/workflows/part.yml
    with:
      command: .ci/full ${{ matrix.part }}

  fuzz:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    uses: ./.github/workflows/part.yml
    with:
      command: .ci/fuzz
