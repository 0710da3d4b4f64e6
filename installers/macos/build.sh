# shellcheck shell=bash disable=SC2154
# Baton.app in a disk image, by Tauri's bundler. bundle.json is apart from tauri.conf.json because a plain build fails
# while the files that it names are missing.

build_macos() {
  local triple tree=$stage/macos bundles=$target/release/bundle
  triple=$(rustc --print host-tuple)
  compile baton-desktop
  renew "$tree"
  renew "$bundles"
  cp "$target/release/baton" "$tree/baton-$triple"
  add_licences "$tree/licences" "$triple" baton baton-desktop
  npx --yes @tauri-apps/cli@2.13.1 bundle --config installers/macos/bundle.json >&2
  cp "$bundles"/dmg/*.dmg "dist/baton-$version-${triple%%-*}-macos.dmg"
}
