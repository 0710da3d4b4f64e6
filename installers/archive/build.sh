# shellcheck shell=bash disable=SC2154
# A static `baton` for machines with no desktop, and perhaps no network.

# build_archive ARCHITECTURE
build_archive() {
  local triple=$1-unknown-linux-musl name=baton-$version-$1-linux
  local tree=$stage/$name
  need musl-gcc
  (
    if [[ $1 == "$(uname -m)" ]]; then export "CC_${triple//-/_}=musl-gcc"; else cross_to_musl "$1"; fi
    compile baton "$triple"
  )
  renew "$tree"
  cp -r "$target/$triple/release/baton" installers/archive/install.sh assets/baton.service "$stage"/{model,share} "$tree"
  add_licences "$tree/share/doc/baton" "$triple" baton
  tar --create --gzip --owner=0 --group=0 --numeric-owner --sort=name --file "dist/$name.tar.gz" -C "$stage" "$name"
}

# Debian has no cross compiler for musl. Its compiler for glibc does as well, given musl's headers.
cross_to_musl() {
  local triple=${1}_unknown_linux_musl gcc=$1-linux-gnu-gcc musl=$stage/musl-$1
  need "$gcc"
  [[ -d $musl/usr ]] || unpack_musl "$1" "$musl"
  export "CC_$triple=$gcc" "CARGO_TARGET_${triple^^}_LINKER=$gcc" CC_SHELL_ESCAPED_FLAGS=1
  export "CFLAGS_$triple=-nostdinc -isystem '$musl/usr/include/$1-linux-musl' -isystem $("$gcc" -print-file-name=include)"
}

# With package lists of its own, so that the system need not be told of another architecture.
unpack_musl() {
  local debian=${1/aarch64/arm64}
  debian=${debian/x86_64/amd64}
  local apt=(apt-get -qq -o APT::Architecture="$debian" -o APT::Architectures="$debian"
    -o Dir::State::Lists="$2/lists" -o Dir::Cache="$2")
  renew "$2"
  mkdir -p "$2/lists/partial"
  "${apt[@]}" update >&2 || say "Some package lists could not be updated."
  (cd "$2" && "${apt[@]}" download musl-dev && dpkg-deb --extract musl-dev_*.deb .) ||
    fail "This distribution offers no musl-dev for $debian. Build this archive on Debian, or on $1."
}
