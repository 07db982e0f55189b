//! One module for each question, and what they share.

pub(crate) mod callers;
pub(crate) mod definition;
pub(crate) mod diagnostics;
pub(crate) mod fixes;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
pub(crate) mod hover;
pub(crate) mod implementations;
pub(crate) mod references;
pub(crate) mod rename;
pub(crate) mod servers;
pub(crate) mod symbols;

mod coverage;
mod declarations;
mod dependencies;
mod diff;
mod edits;
mod inquiry;
mod mentions;
mod misread;
mod names;
mod outline;
mod recent;
mod refusals;
mod sites;
mod spelling;
mod survey;
mod target;
mod unlinked;
mod unseen;
mod view;
mod visit;

pub(crate) use self::inquiry::run;
pub(crate) use self::mentions::Mentions;
pub(crate) use self::outline::Outline;
pub(crate) use self::recent::RecentSources;
