//! Packs, encryption, pairing and remotes.
