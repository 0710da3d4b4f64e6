#!/bin/sh
# install.sh [--uninstall] [PREFIX]: installs or upgrades Baton under PREFIX, which is ~/.local unless given.
# It needs no network, and never touches the data folder.
set -eu
umask 022

action=install
if [ "${1-}" = --uninstall ]; then
  action=uninstall
  shift
fi
case $#:${1-} in
  0: | 1:[!-]*) ;;
  *) echo "Usage: $0 [--uninstall] [PREFIX]" >&2 && exit 2 ;;
esac
prefix=${1:-$HOME/.local}
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
cd "$(dirname "$0")"

# Prints each file of the archive and its place under the prefix. The program is last, so that it finds the rest.
files() {
  find model -type f | sed 's|.*|& share/baton/&|'
  find share -type f | sed 's|.*|& &|'
  echo baton bin/baton
}

# A rename leaves a running program its old file, and never shows anyone half of a new one.
install() {
  ./baton --version >/dev/null || { echo "This archive is not for this machine ($(uname -m))." >&2 && exit 1; }
  files | while read -r from to; do
    mkdir -p "$prefix/${to%/*}"
    cp "$from" "$prefix/$to.new"
    mv -f "$prefix/$to.new" "$prefix/$to"
  done
  echo "Installed $prefix/bin/baton."
  case :$PATH: in *":$prefix/bin:"*) ;; *) echo "Add $prefix/bin to your PATH." ;; esac
  echo "\`baton setup\` connects your agents, and \`baton service install\` keeps the daemon running."
}

uninstall() {
  [ -e "$prefix/bin/baton" ] || { echo "Baton is not installed under $prefix." >&2 && exit 1; }
  if grep -qsF "$prefix/bin/baton" "${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user/baton.service"; then
    "$prefix/bin/baton" service uninstall || true
  fi
  "$prefix/bin/baton" stop >/dev/null || true
  files | while read -r _ to; do rm -f "$prefix/$to"; done
  rmdir "$prefix/share/baton/model/onnx" "$prefix/share/baton/model" "$prefix/share/baton" \
    "$prefix/share/doc/baton" 2>/dev/null || true
  echo "Removed Baton from $prefix. Your data is still in ${BATON_HOME:-$HOME/.baton}."
}

"$action"
