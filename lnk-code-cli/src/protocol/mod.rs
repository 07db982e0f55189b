//! What a front end asks, and what a service answers. All of it is plain data that can cross a socket.

mod json;
mod parameters;
mod request;
mod response;
mod severity;
pub(crate) mod tools;

pub(crate) use self::request::{Request, Target};
pub(crate) use self::response::{
    Checked, Completeness, ContextLine, Diagnostic, DiagnosticItem, Diagnostics, Findings, Fix, Gap, Location, Page,
    Place, Position, Progress, Response, Scope, Symbol,
};
