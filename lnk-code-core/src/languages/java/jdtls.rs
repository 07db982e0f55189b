//! jdtls. Its command `java.project.refreshDiagnostics` checks one open file, and publishes before it replies.

use std::path::Path;

use serde_json::json;

use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::extension::{Adapter, AdapterKind, AdapterStart, Check, Navigator, Reaction, is_source};
use crate::lsp::json::merge;
use crate::lsp::{Client, Connection, Encoding, Initialization, uri};
use crate::vfs::{Change, ChangeKind};

const REFRESH: &str = "java.project.refreshDiagnostics";
const BUILD_FILES: &[&str] =
    &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", ".classpath"];

/// The codes with which it says that a file is in no project, and got a check of its syntax alone.
const SYNTAX_ONLY: [&str; 2] = ["16", "32"];

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["jdtls"],
    server_name: Some("JDT Language Server (Standard)"),
    fits: |info| info.offers_command(REFRESH),
    arguments: &[],
    encoding: Encoding::PROTOCOL,
    create,
};

struct Jdtls;

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    // A build in the background would publish over what we asked for.
    let ours = json!({"java": {"autobuild": {"enabled": false}, "symbols": {"includeSourceMethodDeclarations": true}}});
    let mut settings = start.spec.settings.clone();
    merge(&mut settings, &ours);
    Ok((
        Box::new(Jdtls),
        Initialization { options: json!({"settings": settings}), settings, ..Initialization::default() },
    ))
}

impl Adapter for Jdtls {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        // Importing a project writes a `.classpath`, so only a change to one counts.
        let is_own_doing = file_name(&change.path) == ".classpath" && change.kind == ChangeKind::Created;
        if !change.path.starts_with(&client.root) || is_own_doing {
            Reaction::Ignore
        } else if BUILD_FILES.contains(&file_name(&change.path)) {
            Reaction::Restart
        } else if is_source(client, change) {
            Reaction::Sync
        } else {
            Reaction::Ignore
        }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        self.ready(server)?;
        server.notify_changes(changes);
        // It compiles against open documents at once, and against the disk only once it has read it again.
        for change in changes {
            let _ = server.open(&change.path);
        }
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        if let Some(failure) = self.ready(server)? {
            check.fail(failure);
        }
        let start = |file: &Path| {
            Ok((server.open(file)?, server.send_command(REFRESH, json!([uri::from_path(file), "thisFile", false]))))
        };
        check.pipeline(check.files(), 1, start, |file, (_open, pending)| {
            pending.wait()?;
            let problems = server.read_state(|state| state.problems(file))?;
            let is_syntax_only =
                problems.items.iter().any(|problem| SYNTAX_ONLY.contains(&&*problem.code().unwrap_or_default()));
            check.checked(file, problems);
            if is_syntax_only {
                let reason = "it is on no project's source path, so only its syntax was: add it to the build";
                check.not_checked(file, Gap::new(GapKind::Configuration, reason).or_exclude());
            }
            Ok(())
        })
    }
}

impl Navigator for Jdtls {
    /// A project whose build did not import has errors on its build file or its folder, and none in its sources.
    fn ready(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        server.wait_until(|state| state.custom_notifications.contains("language/status ServiceReady").then_some(()))?;
        server.read_state(|state| {
            let of_builds = state
                .published
                .iter()
                .filter(|(path, _)| !server.client.spec.serves(path) && path.starts_with(&server.client.root));
            let errors: Vec<&str> =
                of_builds.flat_map(|(_, published)| published.problems.errors()).map(|error| &*error.message).collect();
            let gap = Gap::new(GapKind::Configuration, "jdtls could not import the project's build: fix it");
            (!errors.is_empty()).then(|| gap.quoting(errors.join("\n")))
        })
    }
}
