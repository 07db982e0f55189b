//! jdtls. Its command `java.project.refreshDiagnostics` checks one open file, and publishes before it replies.

use std::path::Path;

use serde_json::json;

use super::eclipse::{GRADLE_FILES, Projects};
use super::maven::{self, POM};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::extension::{Adapter, AdapterKind, AdapterStart, Check, Loaded, Navigator, Reaction, is_source};
use crate::lsp::json::merge;
use crate::lsp::{Client, Connection, Encoding, Initialization, uri};
use crate::vfs::{Change, ChangeKind};

const REFRESH: &str = "java.project.refreshDiagnostics";
const BUILD_FILES: [&str; 4] = [POM, "maven.config", ".classpath", "module-info.java"];

/// The codes with which it says that a file is in no project, and got a check of its syntax alone.
const SYNTAX_ONLY: [&str; 2] = ["16", "32"];

/// How its errors on a `pom.xml` say that something is not in the local repository.
const NOT_DOWNLOADED: [&str; 2] = ["Missing artifact", "in offline mode"];

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["jdtls"],
    server_name: Some("JDT Language Server (Standard)"),
    fits: |info| info.offers_command(REFRESH),
    arguments: &["--jvm-arg=-Djava.import.generatesMetadataFilesAtProjectRoot=false"],
    encoding: Encoding::PROTOCOL,
    create,
};

struct Jdtls {
    /// `None` if it imports the project itself.
    projects: Option<Projects>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    let ours = json!({"java": {
        // A build in the background would publish over what we asked for.
        "autobuild": {"enabled": false},
        // It would write its filters into the project's own `.project`.
        "project": {"resourceFilters": []},
        "symbols": {"includeSourceMethodDeclarations": true},
    }});
    let mut settings = start.spec.settings.clone();
    merge(&mut settings, &ours);
    if start.runner.is_under_host() {
        merge(&mut settings, &json!({"java": {"import": {"maven": {"offline": {"enabled": true}}}}}));
    }
    let mut options = json!({"settings": settings});
    let projects = Projects::describe(start)?;
    if let Some(projects) = &projects {
        options["workspaceFolders"] = json!([projects.uri()]);
    }
    Ok((Box::new(Jdtls { projects }), Initialization { options, settings, ..Initialization::default() }))
}

impl Adapter for Jdtls {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        // Importing a project writes a `.classpath`, so only a change to one counts.
        let is_own_doing = file_name(&change.path) == ".classpath" && change.kind == ChangeKind::Created;
        let is_build_file = BUILD_FILES.iter().chain(&GRADLE_FILES).any(|name| change.path.ends_with(name));
        let may_add_root =
            is_source(client, change) && change.kind == ChangeKind::Created && !self.covers(&change.path);
        if !change.path.starts_with(&client.root) || is_own_doing {
            Reaction::Ignore
        } else if is_build_file || may_add_root {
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
        // Without its class path, it would find errors that are not there.
        if let Some(failure) = self.blind_spot(server)?.map_or_else(|| self.ready(server), |gap| Ok(Some(gap)))? {
            check.fail(failure);
            return Ok(());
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
            if errors.iter().any(|error| NOT_DOWNLOADED.iter().any(|words| error.contains(words))) {
                return Some(maven::not_downloaded(server.files, &server.client.root).quoting(errors[0]));
            }
            if !errors.is_empty() {
                let gap = Gap::new(GapKind::Configuration, "jdtls could not import the project's build: fix it");
                return Some(gap.quoting(errors.join("\n")));
            }
            let reason = "jdtls could not import the project's build. For that it must be allowed to write in the \
                project, and to read the downloaded dependencies and plugins";
            state.custom_notifications.contains("language/status Error").then(|| Gap::new(GapKind::Sandbox, reason))
        })
    }

    fn blind_spot(&self, _server: Connection<'_>) -> Outcome<Option<Gap>> {
        Ok(self.projects.as_ref().and_then(|projects| projects.lack.clone()))
    }

    fn load(&self, _server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        if self.covers(file) && !(self.projects.is_some() && file.ends_with("module-info.java")) {
            return Ok(Loaded::FromDisk);
        }
        Ok(Loaded::No(Gap::new(GapKind::Configuration, "it is on no source path that jdtls has").or_exclude()))
    }
}

impl Jdtls {
    fn covers(&self, file: &Path) -> bool {
        self.projects.as_ref().is_none_or(|projects| projects.covers(file))
    }
}
