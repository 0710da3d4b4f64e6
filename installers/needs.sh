# shellcheck shell=bash
# Installs what a script needs and this machine lacks. Sourced by the scripts here, tests/run and .ci/run.

# A need is a command, or with `.pc` a library. Then come its packages; `-` is none that we know.
# need                   apt                    dnf                 pacman          brew
PACKAGES='
  cc                     build-essential        gcc                 base-devel      -
  git                    git                    git                 git             git
  pkg-config             pkg-config             pkgconf-pkg-config  pkgconf         pkgconf
  dbus-1.pc              libdbus-1-dev          dbus-devel          dbus            -
  webkit2gtk-4.1.pc      libwebkit2gtk-4.1-dev  webkit2gtk4.1-devel webkit2gtk-4.1  -
  dbus-run-session       dbus                   dbus-daemon         dbus            -
  dbus-launch            dbus-x11               dbus-x11            dbus            -
  busctl                 systemd                systemd             systemd         -
  gdbus                  libglib2.0-bin         glib2               glib2           -
  gnome-keyring-daemon   gnome-keyring          gnome-keyring       gnome-keyring   -
  secret-tool            libsecret-tools        libsecret           libsecret       -
  xvfb-run               xvfb                   -                   -               -
  xauth                  xauth                  -                   -               -
  WebKitWebDriver        webkit2gtk-driver      -                   -               -
  chromium               chromium               -                   chromium        -
  dunst                  dunst                  dunst               dunst           -
  xdotool                xdotool                xdotool             xdotool         -
  xclip                  xclip                  xclip               xclip           -
  bwrap                  bubblewrap             bubblewrap          bubblewrap      -
  strace                 strace                 strace              strace          -
  shellcheck             shellcheck             ShellCheck          shellcheck      shellcheck
  shasum                 perl                   perl-Digest-SHA     perl            -
  dpkg-shlibdeps         dpkg-dev               -                   -               -
  rpmbuild               rpm                    rpm-build           rpm-tools       -
  musl-gcc               musl-tools             musl-gcc            musl            -
  aarch64-linux-gnu-gcc  gcc-aarch64-linux-gnu  -                   -               -
  x86_64-linux-gnu-gcc   gcc-x86-64-linux-gnu   -                   -               -
  x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64   mingw64-gcc         mingw-w64-gcc   -
  makensis               nsis                   -                   -               -
  convert                imagemagick            ImageMagick         imagemagick     imagemagick
  jq                     jq                     jq                  jq              jq
  ip                     iproute2               iproute             iproute2        -
  debootstrap            debootstrap            debootstrap         debootstrap     -
  qemu-aarch64           qemu-user              qemu-user           qemu-user       -
  wine                   wine                   wine                wine            -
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

# need_rust_target TRIPLE
need_rust_target() {
  [[ -d $(rustc --print target-libdir --target "$1") ]] || rustup target add "$1" >&2
}

# check_parts 'KNOWN...' PART...: refuses a command line that names any other part.
check_parts() {
  local part
  for part in "${@:2}"; do
    [[ $part =~ ^(${1// /|})$ ]] || fail "Usage: $0 [PART...], where a part is one of: $1"
  done
}

# need_screens ROOT: builds the screens, which both programs embed. Writing them anew has Cargo compile both again, so
# it is done only after a change.
need_screens() {
  local page=$1/ui/dist/index.html
  need_node_modules "$1/ui"
  if [[ ! -e $page || -n $(find "$1/ui" "$1/crates/api" \( -name node_modules -o -name dist -o -name generated \) \
    -prune -o -type f -newer "$page" -print) ]]; then
    npm --prefix "$1/ui" run build >&2
  fi
}
