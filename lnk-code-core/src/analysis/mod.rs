//! What features share. These are free functions over a [`Context`], which is one attempt at a request, and a
//! [`Lookup`](crate::extension::Lookup), which is one server for that attempt.

mod candidates;
pub(crate) mod changes;
pub(crate) mod check;
pub(crate) mod completeness;
mod context;
pub(crate) mod coverage;
pub(crate) mod declarations;
mod dependencies;
pub(crate) mod dependents;
pub(crate) mod diff;
pub(crate) mod edit;
pub(crate) mod mentions;
pub(crate) mod navigation;
pub(crate) mod places;
pub(crate) mod plan;
pub(crate) mod problems;
mod qualified_name;
pub(crate) mod renaming;
pub(crate) mod resolve;
mod resolve_by_name;
mod resolve_position;
pub(crate) mod since;
pub(crate) mod stored_origin;
pub(crate) mod suggest;
pub(crate) mod told;
pub(crate) mod uses;
pub(crate) mod verify;
mod view;

pub(crate) use self::context::{AnalysisHost, Context};
