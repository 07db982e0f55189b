//! The `lnk-link-code` binary.

fn main() {}
