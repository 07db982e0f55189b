//! A client for the Language Server Protocol. It knows no particular server.
//!
//! A [`Client`] is one running server: its process, the threads on its pipes, and all that it has said, folded into a
//! [`State`]. A [`Connection`] is that client as one call sees it: it sends requests and waits on the state, within the
//! call's deadline. `requests.rs` has the standard requests, with the types of `proto.rs`.

mod client;
mod connection;
mod diagnostics;
mod documents;
pub(crate) mod frame;
mod initialize;
pub(crate) mod json;
pub(crate) mod method;
mod positions;
pub(crate) mod proto;
mod requests;
mod server_requests;
mod state;
mod transport;
pub(crate) mod uri;
mod watchers;

pub(crate) use self::client::{Client, ClientOptions};
pub(crate) use self::connection::{Connection, Pending, Wait};
pub(crate) use self::diagnostics::{Problem, Problems};
pub(crate) use self::documents::OpenDocument;
pub(crate) use self::initialize::{Feature, Initialization, ServerInfo, workspace_folder};
pub(crate) use self::positions::{Encoding, PositionMap};
pub(crate) use self::state::{Exit, Health, State, Status};
