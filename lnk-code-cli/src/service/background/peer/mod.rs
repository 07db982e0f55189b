//! Decides whether the process at the other end of a socket may be talked to.
//!
//! Its user proves nothing, since a sandboxed command runs as the same one. Even a read-only answer quotes files that
//! the client's sandbox may hide, and a confined service would lack files that its client has.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod os;

pub(super) use self::os::{Confinement, check, check_program};
