name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml
    with:
      long: true

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - name: Check that the tag is the version, and take its entry from the changelog
        run: |
          version=$(node --print 'require("./package.json").version')
          [ "$GITHUB_REF_NAME" = "v$version" ] || { echo "The tag must be v$version, as in package.json"; exit 1; }
          mkdir release
          awk -v title="## $version" '/^## /{ within = $0 == title; next } within' CHANGELOG.md |
            sed "s|](docs/|]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/docs/|g" > release/notes.md
          [ -s release/notes.md ] || { echo "CHANGELOG.md has no entry for $version"; exit 1; }
      - name: Pack
        run: |
          npm pack --pack-destination release
          cp dist/sbom.cdx.json release/kplan-npm.cdx.json
        env:
          KPLAN_RELEASE: ${{ github.server_url }}/${{ github.repository }}#${{ github.ref_name }}
      - uses: actions/upload-artifact@v7
        with:
          name: package
          path: release/*

  executable:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, name: kplan-linux-x64}
          - {runner: ubuntu-24.04-arm, name: kplan-linux-arm64}
          - {runner: macos-15, name: kplan-darwin-arm64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - name: Build
        run: |
          npm ci --ignore-scripts --no-audit --no-fund
          npm rebuild kerberos
          node --eval 'require("kerberos")'
          npm run binary
          tar -czf "release/$NAME.tar.gz" -C "release/$NAME" kplan kapply NOTICES.md
        env:
          NAME: ${{ matrix.name }}
          KPLAN_RELEASE: ${{ github.server_url }}/${{ github.repository }}#${{ github.ref_name }}
      - name: Test it without a cluster
        run: npx vitest run --project unit test/unit/binary.test.ts
        env: {KPLAN_TEST_LONG: "1", KPLAN_TEST_BUILT: .}
      - name: Test it on a cluster
        if: runner.os == 'Linux'
        run: npx vitest run --project cluster test/cluster/binary.test.ts
        env: {KPLAN_TEST_LONG: "1", KPLAN_TEST_BUILT: .}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: release/${{ matrix.name }}.*

  # Only this job may write, and it runs no code of the repository or of its libraries.
  publish:
    needs: [test, package, executable]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Publish
        run: |
          sha256sum kplan-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --title "$GITHUB_REF_NAME" --notes-file notes.md kplan-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
