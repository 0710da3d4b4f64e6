# Packs the tree that installers/linux/build.sh has staged, as it is.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm

Name: baton
Version: %{baton_version}
Release: 1
Summary: Lets work outlive the coding agent that was doing it
License: MIT OR Apache-2.0
Recommends: git-core

%description
One agent stops; another, of any make, opens the same project and is told
what is done, what is next, and what of that no longer holds.

This package has the baton command, which is also the daemon and the MCP
server, the tray application, and the model for search by meaning.

%install
cp -a "%{tree}/usr" "%{buildroot}"

%files
/usr/bin/*
/usr/share/applications/*
/usr/share/baton
/usr/share/bash-completion/completions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/icons/hicolor/*/apps/*
/usr/share/man/man1/*
/usr/share/zsh/site-functions/*
%license /usr/share/doc/baton
