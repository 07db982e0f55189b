//! Systems with no `/proc` show only a peer's user. There it is the limits of an `Order` that hold a confined client.

use std::io;
use std::os::unix::net::UnixStream;

use nix::unistd::{geteuid, getpeereid};

#[derive(Hash)]
pub(crate) struct Confinement;

impl Confinement {
    pub(crate) fn own() -> io::Result<Confinement> {
        Ok(Confinement)
    }
}

/// Fails unless the peer is this user's.
pub(crate) fn check(stream: &UnixStream) -> io::Result<()> {
    let (user, _group) = getpeereid(stream)?;
    if user != geteuid() {
        return Err(io::Error::other("the client and the service belong to different users"));
    }
    Ok(())
}

pub(crate) fn check_program(_: &UnixStream) -> io::Result<()> {
    Ok(())
}
