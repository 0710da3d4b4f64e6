//! One adapter per coding agent: its configuration files and hook formats.
