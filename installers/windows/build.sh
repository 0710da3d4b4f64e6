# shellcheck shell=bash disable=SC2154
# A per-user installer, cross-compiled. Tauri's own bundler would download its tools.

build_windows() {
  local triple=x86_64-pc-windows-gnu tree=$stage/windows
  need x86_64-w64-mingw32-gcc makensis
  compile baton "$triple"
  compile baton-desktop "$triple"
  renew "$tree"
  cp -r "$target/$triple"/release/{baton.exe,baton-desktop.exe,WebView2Loader.dll} "$stage/model" "$tree"
  add_licences "$tree/licences" "$triple" baton baton-desktop
  makensis -V2 -WX -DVERSION="$version" -DTREE="$tree" -DOUTPUT="$PWD/dist/baton-$version-x86_64-setup.exe" \
    installers/windows/baton.nsi
}
