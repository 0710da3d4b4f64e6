//! What Baton reads from a project: its identity and the state of its tree.
