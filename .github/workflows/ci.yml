name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make generate
      - name: Generated code is current
        run: test -z "$(git status --porcelain | tee /dev/stderr)"
      - run: make lint

  # A runner sets CI=true, under which no test may skip. But the outside test data is not in this repository.
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Let the sandbox use user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: CI=false make test race

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make vet
      - run: CI=false make test
