//! jdtls. Its command `refreshDiagnostics` checks one open file and publishes before it replies.

use std::path::Path;

use serde_json::json;

use super::{Check, Dialect, Known, Reaction, Start, is_source, quiet, tell};
use crate::answer::Gap;
use crate::call::Outcome;
use crate::files::{Change, ChangeKind};
use crate::language::file_name;
use crate::lsp::uri;
use crate::server::{Handshake, Link, Server};

const REFRESH: &str = "java.project.refreshDiagnostics";
const BUILD_FILES: &[&str] =
    &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", ".classpath"];

/// The codes with which it says that a file is in no project, and got a check of its syntax alone.
const SYNTAX_ONLY: [&str; 2] = ["16", "32"];

pub(super) const KNOWN: Known = Known {
    programs: &["jdtls"],
    own_name: "JDT Language Server (Standard)",
    fits: |identity| identity.offers_command(REFRESH),
    create,
    symbol_cap: usize::MAX,
    ..quiet::KNOWN
};

struct Jdtls;

fn create(start: &Start<'_>) -> (Box<dyn Dialect>, Handshake) {
    // A build in the background would publish over what we asked for.
    let ours = json!({"java": {"autobuild": {"enabled": false}, "symbols": {"includeSourceMethodDeclarations": true}}});
    let mut settings = start.spec.settings.clone();
    crate::lsp::types::merge(&mut settings, &ours);
    (Box::new(Jdtls), Handshake { options: json!({"settings": settings}), settings, ..Handshake::default() })
}

impl Dialect for Jdtls {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        // Importing a project writes a `.classpath`, so only a change to one counts.
        let is_own_doing = file_name(&change.path) == ".classpath" && change.kind == ChangeKind::Created;
        if !change.path.starts_with(&server.root) || is_own_doing {
            Reaction::Ignore
        } else if BUILD_FILES.contains(&file_name(&change.path)) {
            Reaction::Restart
        } else if is_source(server, change) {
            Reaction::Tell
        } else {
            Reaction::Ignore
        }
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        self.ready(link)?;
        tell(link, changes);
        // It compiles against open documents at once, and against the disk only once it has read it again.
        changes.iter().for_each(|change| drop(link.open(&change.path)));
        Ok(())
    }

    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()> {
        let gaps = self.ready(link)?;
        let start = |file: &Path| {
            Ok((link.open(file)?, link.send_command(REFRESH, json!([uri::from_path(file), "thisFile", false]))))
        };
        check.each_file(1, start, |file, (_open, pending)| {
            pending.wait()?;
            let problems = link.look(|state| state.problems(file))?;
            let is_syntax_only =
                problems.items.iter().any(|problem| SYNTAX_ONLY.contains(&&*problem.code().unwrap_or_default()));
            check.checked(file, problems);
            if is_syntax_only {
                check.skip(file, "it is on no project's source path, so only its syntax was: add it to the build");
            }
            Ok(())
        })?;
        gaps.into_iter().for_each(|gap| check.fail(gap));
        Ok(())
    }

    /// A project whose build did not import has errors on its build file or its folder, and none in its sources.
    fn ready(&self, link: Link<'_>) -> Outcome<Vec<Gap>> {
        link.wait_until(|state| state.heard.contains("language/status ServiceReady").then_some(()))?;
        link.look(|state| {
            let of_builds = state
                .published
                .iter()
                .filter(|(path, _)| !link.server.spec.serves(path) && path.starts_with(&link.server.root));
            let errors: Vec<&str> =
                of_builds.flat_map(|(_, published)| published.problems.errors()).map(|error| &*error.message).collect();
            let gap = Gap::new("the Java project's build did not import, so its sources were not checked: mend it");
            (!errors.is_empty()).then(|| gap.quoting(errors.join("\n"))).into_iter().collect()
        })
    }
}
