#!/bin/sh
# Builds one platform's libraries for a release and tries them, on a runner or in a Linux image.
set -eu

if [ -f /etc/alpine-release ]; then
  apk add --no-cache alsa-lib-dev build-base cmake curl linux-headers pkgconf
elif [ -f /etc/almalinux-release ]; then
  dnf module enable --assumeyes nodejs:22
  dnf install --assumeyes alsa-lib-devel nodejs npm
fi

if ! command -v rustup; then
  curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
  PATH=$HOME/.cargo/bin:$PATH
fi
export RUSTUP_TOOLCHAIN=1.95
rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

cargo fetch --locked
npm ci --ignore-scripts
node scripts/build.mjs
node --test __test__/platform/smoke.test.mjs
