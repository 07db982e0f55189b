//! Reads the server's status. A project that did not load has no diagnostics at all, and only this says why.

use crate::base::gap::{Gap, GapKind};
use crate::lsp::{Connection, Health, Status};

/// How each of its complaints begins. One status joins several, and each may hold blank lines of cargo's.
const COMPLAINTS: &[&str] = &[
    "Failed ",
    "proc-macro server for workspace",
    "Proc-macros and/or build scripts",
    "Auto-reloading is disabled",
    "cargo check failed",
    "can't load standard library",
    "Workspace `",
    "Invalid config",
    "invalid config",
];

/// Complaints that say nothing about the project: `cargo check` does not need std's source.
const ABOUT_STD: &[&str] =
    &["Failed to read Cargo metadata with dependencies for sysroot", "can't load standard library"];

pub(super) struct LoadErrors {
    is_fatal: bool,
    of_project: Vec<String>,
    of_std: Vec<String>,
}

impl LoadErrors {
    pub(super) fn of(status: &Status) -> LoadErrors {
        let mut complaints: Vec<String> = Vec::new();
        for line in status.message.lines().filter(|_| status.health != Health::Ok) {
            match complaints.last_mut().filter(|_| !COMPLAINTS.iter().any(|start| line.starts_with(start))) {
                Some(complaint) => complaint.extend(["\n", line]),
                None => complaints.push(line.to_owned()),
            }
        }
        let is_about_std = |complaint: &String| {
            ABOUT_STD.iter().any(|start| complaint.starts_with(start))
                || (complaint.starts_with("Workspace `") && complaint.contains("sysroot errors"))
        };
        // A release may ask for a newer toolchain than it needs. What then fails has a complaint of its own.
        complaints.retain(|complaint| !complaint.contains("outdated toolchain"));
        let (of_std, of_project) = complaints.into_iter().partition(is_about_std);
        let is_fatal = status.health == Health::Error || status.message.contains("Failed to discover workspace");
        LoadErrors { is_fatal, of_project, of_std }
    }

    /// Whether there is nothing for `cargo check` to run on.
    pub(super) fn has_no_workspace(&self) -> bool {
        self.is_fatal
    }

    pub(super) fn gap(&self, server: Connection<'_>) -> Option<Gap> {
        if !self.is_fatal && self.of_project.is_empty() {
            return None;
        }
        // Cargo's own words are often only on stderr.
        let stderr = server.client.stderr();
        let last_error = stderr.rfind(" ERROR ").map_or("", |start| &stderr[start..]);
        let root = server.files.name(&server.client.root);
        let reason = format!("the Cargo project in {root} did not load in full: fix what cargo says, and ask again");
        let gap = Gap::new(GapKind::Configuration, reason);
        Some(gap.quoting(format!("{}\n{last_error}", self.of_project.join("\n").trim())))
    }

    pub(super) fn has_half_of_std(&self) -> bool {
        self.of_std.iter().any(|complaint| complaint.starts_with(ABOUT_STD[0]))
    }

    pub(super) fn std_gap(&self) -> Option<Gap> {
        let message = "the standard library's source did not load in full, so what passes through its types and macros \
            may be missed: run `rustup component add rust-src` and `RUSTC_BOOTSTRAP=1 cargo fetch --manifest-path \
            \"$(rustc --print sysroot)/lib/rustlib/src/rust/library/Cargo.toml\"`, then restart this tool";
        (!self.of_std.is_empty()).then(|| Gap::new(GapKind::Install, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_about_std_does_not_hide_one_about_the_project() {
        let std =
            "Failed to read Cargo metadata with dependencies for sysroot of `/p`: error: no `rand`\n\nCaused by:\n  x";
        let read = |message: String| LoadErrors::of(&Status { health: Health::Warning, is_quiescent: true, message });
        assert!(read(std.to_owned()).of_project.is_empty());
        let both = read(format!("{std}\n\nFailed to run build scripts of some packages."));
        assert_eq!((both.of_std.len(), both.of_project.len()), (1, 1));
    }
}
