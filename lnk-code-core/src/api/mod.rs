//! The public data: what a caller sends, and what comes back.

mod answer;
pub(crate) mod baseline;
pub(crate) mod fingerprint;
pub(crate) mod options;
pub(crate) mod origin;
mod results;
pub(crate) mod spec;
mod stored_session;
mod target;

pub use self::answer::{Answer, Completeness};
pub use self::baseline::Baseline;
pub use self::options::{Occasion, Options};
pub use self::results::{
    Checked, Diagnostic, Diagnostics, Fix, Hover, Page, Patch, Place, ServerStatus, Severity, Symbol,
};
pub use self::spec::ServerSpec;
pub use self::stored_session::StoredSession;
pub(crate) use self::target::TargetKind;
pub use self::target::{Scope, Target};
