# shellcheck shell=bash disable=SC2154
# The desktop application, as a .deb and an .rpm of one tree.

# stage_desktop FOLDER
stage_desktop() {
  local usr=$1/usr
  need_to_build desktop
  compile baton-desktop
  renew "$1"
  install -D --target-directory "$usr/bin" "$target"/release/{baton,baton-desktop}
  cp -r "$stage/share" "$usr"
  mkdir "$usr/share/baton"
  cp -r "$stage/model" "$usr/share/baton"
  install -D -m 644 --target-directory "$usr/share/applications" installers/linux/baton-desktop.desktop
  install -D -m 644 assets/icons/icon.svg "$usr/share/icons/hicolor/scalable/apps/baton.svg"
  install -D -m 644 assets/icons/icon.png "$usr/share/icons/hicolor/256x256/apps/baton.png"
  add_licences "$usr/share/doc/baton" "$(rustc --print host-tuple)" baton baton-desktop
}

build_deb() {
  local tree=$stage/deb/tree libraries
  need dpkg-shlibdeps
  stage_desktop "$tree"
  mv "$tree"/usr/share/zsh/{site-functions,vendor-completions}
  cp LICENSE-MIT "$tree/usr/share/doc/baton/copyright"
  mkdir "$tree/DEBIAN"
  # dpkg-shlibdeps runs only in what looks like a source package.
  install -D /dev/null "$stage/deb/debian/control"
  libraries=$(cd "$stage/deb" && dpkg-shlibdeps -O "$tree"/usr/bin/*)
  cat installers/linux/control - >"$tree/DEBIAN/control" <<EOF
Version: ${version/-/\~}
Architecture: $(dpkg --print-architecture)
Installed-Size: $(du --summarize --block-size=1K "$tree" | cut -f1)
Depends: ${libraries#*=}
EOF
  dpkg-deb --root-owner-group --build "$tree" dist >&2
}

build_rpm() {
  need rpmbuild
  stage_desktop "$stage/rpm/tree"
  rpmbuild -bb --quiet --define "_topdir $stage/rpm" --define "_rpmdir $PWD/dist" \
    --define "tree $stage/rpm/tree" --define "baton_version ${version/-/\~}" installers/linux/baton.spec
}
