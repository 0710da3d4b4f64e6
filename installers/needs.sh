# shellcheck shell=bash
# Installs what a script needs and this machine lacks. Sourced by installers/run, tests/run and .ci/run.

# A need is a command, or with `.pc` a library. Then come its packages; `-` is none that we know.
#  need               apt                    dnf                 pacman          brew
PACKAGES='
  cc                   build-essential        gcc                 base-devel      -
  git                  git                    git                 git             git
  pkg-config           pkg-config             pkgconf-pkg-config  pkgconf         pkgconf
  dbus-1.pc            libdbus-1-dev          dbus-devel          dbus            -
  webkit2gtk-4.1.pc    libwebkit2gtk-4.1-dev  webkit2gtk4.1-devel webkit2gtk-4.1  -
  dbus-run-session     dbus                   dbus-daemon         dbus            -
  dbus-launch          dbus-x11               dbus-x11            dbus            -
  busctl               systemd                systemd             systemd         -
  gdbus                libglib2.0-bin         glib2               glib2           -
  gnome-keyring-daemon gnome-keyring          gnome-keyring       gnome-keyring   -
  secret-tool          libsecret-tools        libsecret           libsecret       -
  xvfb-run             xvfb                   -                   -               -
  xauth                xauth                  -                   -               -
  WebKitWebDriver      webkit2gtk-driver      -                   -               -
  chromium             chromium               -                   chromium        -
  dunst                dunst                  dunst               dunst           -
  xdotool              xdotool                xdotool             xdotool         -
  xclip                xclip                  xclip               xclip           -
  shellcheck           shellcheck             ShellCheck          shellcheck      shellcheck
'

# Progress goes to standard error, which leaves standard output to `baton`.
say() { printf '%s\n' "$*" >&2; }

fail() {
  say "$*"
  exit 1
}

has() {
  case $1 in
    *.pc) pkg-config --exists "${1%.pc}" 2>/dev/null ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

as_root() {
  if [[ $EUID == 0 ]]; then
    "$@"
  else
    has sudo || fail "There is no sudo here. Install those packages as root, then run this again."
    say "Running: sudo $*"
    sudo "$@"
  fi
}

# need NEED...: installs the packages for those that are missing, and says which first.
need() {
  local manager column=2 wanted package missing=() packages=()
  for wanted in "$@"; do
    has "$wanted" || missing+=("$wanted")
  done
  [[ ${#missing[@]} != 0 ]] || return 0

  for manager in apt-get dnf pacman brew none; do
    has "$manager" && break
    column=$((column + 1))
  done
  for wanted in "${missing[@]}"; do
    package=$(awk -v need="$wanted" -v column="$column" '$1 == need { print $column }' <<<"$PACKAGES")
    [[ ${package:--} != - ]] || fail "Missing: ${missing[*]}. Install what provides them, then run this again."
    packages+=("$package")
  done

  say "Installing with $manager: ${packages[*]}"
  case $manager in
    apt-get)
      # One unreachable source fails the update, though the others may have all that is needed.
      as_root apt-get update -qq || say "Some package lists could not be updated."
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}"
      ;;
    dnf) as_root dnf install --assumeyes "${packages[@]}" ;;
    pacman) as_root pacman --sync --needed --noconfirm "${packages[@]}" ;;
    brew) brew install "${packages[@]}" ;;
  esac >&2
}

# need_to_build [desktop]: what `baton` takes to build and run, and with `desktop` the tray application too.
need_to_build() {
  local needs=(cc git)
  has cargo || fail "Rust is missing. Install it with rustup, then run this again."
  if [[ ${1-} == desktop && $OSTYPE == linux* ]]; then
    needs+=(pkg-config dbus-1.pc webkit2gtk-4.1.pc)
  fi
  need "${needs[@]}"
}

# need_node_modules FOLDER...: installs each folder's locked packages, unless that was done since the lock changed.
need_node_modules() {
  local folder
  has npm || fail "Node.js is missing. Install version 20.19 or later, then run this again."
  for folder in "$@"; do
    if [[ ! $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]]; then
      say "Installing the npm packages of $folder"
      (cd "$folder" && npm ci --include=dev --no-audit --no-fund) >&2
    fi
  done
}
