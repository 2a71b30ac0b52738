name: Release

# A tag such as v1.2.3 publishes. A run by hand stops at the tarballs.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

concurrency: release

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          # The images fix the oldest C library that the binaries run on.
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, image: quay.io/pypa/manylinux_2_28_aarch64 }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, image: "node:22-alpine3.21" }
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, image: quay.io/pypa/manylinux_2_28_x86_64 }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, image: "node:22-alpine3.21" }
          - { platform: win32-x64-msvc, runner: windows-2025 }
    name: build ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      IMAGE: ${{ matrix.image }}
      MACOSX_DEPLOYMENT_TARGET: "13.0"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: ${{ !matrix.image }}
        uses: actions/setup-node@v5
        with:
          node-version: 22
      - if: ${{ !matrix.image }}
        run: sh .github/build.sh
        shell: bash
      # Not a job container, because the actions cannot run in Alpine on arm64.
      - if: ${{ matrix.image }}
        run: docker run --rm --volume "$PWD:/checkout" --workdir /checkout "$IMAGE" sh .github/build.sh
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/*.node
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: The tag names this version
        if: github.event_name == 'push'
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"
      - uses: actions/download-artifact@v5
        with:
          pattern: "*-*"
          path: binaries
      - run: npm ci --ignore-scripts && npm exec -- tsc
      - run: node scripts/pack.mjs release binaries
      - uses: actions/upload-artifact@v4
        with:
          name: tarballs
          path: release/*.tgz
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [test, pack]
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - uses: actions/download-artifact@v5
        with:
          name: tarballs
      - name: Publish the platforms, and then the main package
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
          PROVENANCE: ${{ !github.event.repository.private }}
        run: |
          version=${GITHUB_REF_NAME#v}
          case $version in *-*) channel=next ;; *) channel=latest ;; esac
          for tarball in opencode-followthrough-{darwin,linux,win32}-*.tgz "opencode-followthrough-$version.tgz"; do
            # When this job is run again, it skips what went out before.
            published=$(npm view "${tarball%"-$version.tgz"}@$version" dist.integrity 2>/dev/null || true)
            if [ -z "$published" ]; then
              npm publish "./$tarball" --access public --tag "$channel" --provenance="$PROVENANCE"
            elif [ "$published" != "sha512-$(openssl dgst -sha512 -binary "$tarball" | base64 -w0)" ]; then
              echo "::error::$tarball differs from what is published. Release a new version."
              exit 1
            fi
          done
