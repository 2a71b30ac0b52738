name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      # The tests take actionlint and zellij from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - name: Let the tests make a network namespace with loopback alone
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
