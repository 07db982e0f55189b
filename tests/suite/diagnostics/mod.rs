//! What is broken, and what did the last edit break?

mod c;
mod edit_loop;
mod every_server;
mod folders;
mod go;
mod kit;
mod python;
mod rust;
mod since;
mod typescript;
mod typescript_tools;

use std::process::Command;

use lnk_code_core::{Baseline, Diagnostics, Scope, Severity};

use crate::support::{Project, confirmed, options};

impl Project {
    /// The marked line of each error under `path`.
    #[track_caller]
    fn errors_in(&self, path: &str) -> String {
        self.listed(&confirmed(self.workspace().diagnostics(&Scope::path(path), &options().severity(Severity::Error))))
    }

    /// Each error as in [`errors`](Self::errors), with its mark, and then how many are fixed.
    #[track_caller]
    fn news(&self, baseline: &Baseline) -> (String, Option<usize>) {
        let options = options().severity(Severity::Error).baseline(baseline);
        let found = confirmed(self.workspace().diagnostics(&Scope::all(), &options));
        (self.listed(&found), found.fixed)
    }

    fn listed(&self, found: &Diagnostics) -> String {
        let lines =
            found.page.items.iter().map(|each| {
                format!("{}{}", self.marked(&each.path, each.position), if each.new { " [new]" } else { "" })
            });
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Asks about `path`, and wants gaps that hold each of `phrases`. Returns the errors that were found all the same.
    #[track_caller]
    fn check_gap(&self, path: &str, phrases: &[&str]) -> String {
        let options = options().severity(Severity::Error).baseline(&self.baseline);
        let answer = self.workspace().diagnostics(&Scope::path(path), &options).unwrap();
        let (completeness, found) = answer.parts();
        let gaps = completeness.gaps().iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
        assert!(!gaps.is_empty() && phrases.iter().all(|phrase| gaps.contains(phrase)), "{phrases:?}\n{answer:#?}");
        self.listed(found).replace(" [new]", "")
    }

    /// Changes files as another program would.
    #[track_caller]
    fn shell(&self, script: &str) {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}
