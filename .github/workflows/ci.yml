name: CI

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:
    inputs:
      long:
        description: Whether to add the slow tests
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Node.js 20 brings npm 10, and both are the oldest that kplan supports. A release's executables hold Node.js 24.
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ inputs.long && 24 || 20 }}
          package-manager-cache: false
      - run: .ci/run
        env:
          KPLAN_TEST_LONG: ${{ inputs.long && '1' || '' }}
