//! The background service: one process that keeps a project's servers warm for all its clients.
//!
//! It must never be a way out of a client's sandbox. So its powers are fixed when it starts, an `Order` cannot widen
//! them, and each side talks only to a peer that is confined as it is itself.
//!
//! | side | files |
//! |---|---|
//! | the client | `remote.rs` makes calls, and `launch.rs` starts a service if there is none |
//! | the service | `daemon.rs` is its life, `project.rs` carries out orders, and `clients.rs` knows who is there |
//! | both | `identity.rs` names it, `folder.rs` holds its socket, `peer/` says who may talk, `connection.rs` carries `messages.rs`, and `fleet.rs` reaches all of a user's services |

mod clients;
mod connection;
mod daemon;
mod fleet;
mod folder;
mod identity;
mod launch;
mod messages;
mod peer;
mod project;
mod remote;

pub(crate) use self::daemon::run;
pub(crate) use self::fleet::{Fleet, Member};
pub(crate) use self::messages::Status;
pub(super) use self::remote::RemoteService;
pub(crate) use self::remote::Session;
