# shellcheck shell=bash
# What every package holds, and the folders that it is put together in. Sourced by installers/build.

target=${CARGO_TARGET_DIR:-target}
stage=$PWD/target/stage

# compile PACKAGE [TRIPLE]: one package at a time, so that `baton` gets none of the features that Tauri turns on.
compile() {
  [[ -z ${2-} ]] || need_rust_target "$2"
  cargo build --release --locked --package "$1" ${2:+--target "$2"}
}

# Builds the screens and this system's `baton`, which then writes what is the same on every system.
prepare_contents() {
  local baton=$target/release/baton share=$stage/share
  need_to_build
  need shasum
  need_screens .
  compile baton
  version=$(cargo pkgid baton)
  version=${version##*[#@]}

  "$baton" model fetch --to "$stage/model" >&2
  renew "$share"
  "$baton" man "$share/man/man1" >&2
  gzip --no-name --best "$share"/man/man1/*
  mkdir -p "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
  "$baton" completions bash >"$share/bash-completion/completions/baton"
  "$baton" completions zsh >"$share/zsh/site-functions/_baton"
  "$baton" completions fish >"$share/fish/vendor_completions.d/baton.fish"
}

renew() {
  rm -rf "$1"
  mkdir -p "$1"
}

# add_licences FOLDER TRIPLE PACKAGE...: Baton's own, and those of everything in these programs.
add_licences() {
  mkdir -p "$1"
  cp LICENSE-APACHE LICENSE-MIT "$1"
  node installers/notices.mjs "${@:2}" >"$1/THIRD-PARTY-NOTICES.txt"
}
