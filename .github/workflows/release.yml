name: Release

# A tag makes a GitHub release. Each registry is pushed to only when its repository variable is `true`:
# PUBLISH_PYPI (trusted publishing), PUBLISH_NPM (the secret NPM_TOKEN), PUBLISH_IMAGE (ghcr.io).
on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          working-directory: packaging/python
          args: --release --out ../../dist
          rust-toolchain: "1.100"
          manylinux: "2_28"
      - name: Archive the wheel's binaries, if they have the tag's version
        run: |
          unzip -j dist/*.whl '*.data/scripts/*' -d binaries
          test "v$(binaries/better-mcp version)" = "$GITHUB_REF_NAME"
          cp LICENSE binaries
          mkdir assets
          cp dist/*.whl assets
          tar -czf "assets/better-mcp-$PLATFORM.tar.gz" -C binaries better-mcp mcp-memory LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: build-${{ matrix.platform }}
          path: assets

  release:
    needs: [ci, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 26
          registry-url: https://registry.npmjs.org
      - uses: actions/download-artifact@v5
        with:
          pattern: build-*
          merge-multiple: true
          path: assets
      - name: Pack the npm tarballs
        run: |
          binaries=()
          for platform in {linux,darwin}-{x64,arm64}; do
            mkdir "$platform"
            tar -xzf "assets/better-mcp-$platform.tar.gz" -C "$platform"
            binaries+=("$platform=$platform/better-mcp")
          done
          node packaging/npm/pack.js assets "${binaries[@]}"
      - name: Make the GitHub release
        working-directory: assets
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum better* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
      - name: Publish to npm, the launcher last
        if: vars.PUBLISH_NPM == 'true'
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          for tarball in ./assets/better-mcp-{linux,darwin}-*.tgz "./assets/better-mcp-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish "$tarball"
          done

  pypi:
    needs: release
    if: vars.PUBLISH_PYPI == 'true'
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: build-*
          merge-multiple: true
          path: dist
      - run: rm dist/*.tar.gz
      - uses: pypa/gh-action-pypi-publish@release/v1

  image:
    needs: [ci, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --file packaging/docker/Dockerfile --tag better-mcp .
      - name: Check that it serves
        run: |
          docker run --detach --name check --publish 127.0.0.1:3100:3100 better-mcp
          curl --fail --retry 20 --retry-delay 1 --retry-all-errors http://127.0.0.1:3100/health
          docker exec check better-mcp call project_info
      - name: Push
        if: vars.PUBLISH_IMAGE == 'true'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for tag in "${GITHUB_REF_NAME#v}" latest; do
            docker tag better-mcp "ghcr.io/${GITHUB_REPOSITORY,,}:$tag"
            docker push "ghcr.io/${GITHUB_REPOSITORY,,}:$tag"
          done
