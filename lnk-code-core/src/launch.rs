//! The public methods that need the table of languages: the built-in specs, and finding or running one program.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use serde_json::Value;

use crate::api::ServerSpec;
use crate::base::error::Result;
use crate::extension::toolchain::{Launcher, ToolSearch};
use crate::languages::{LANGUAGES, WALK_RULES};
use crate::sandbox::Sandbox;
use crate::vfs::{Root, Snapshot, Vfs};

impl ServerSpec {
    /// The languages that have a built-in server, in the order of their names.
    ///
    /// Unless it is given a [command](Self::command), each runs the server that fits the project and the machine.
    pub fn built_in() -> Vec<ServerSpec> {
        let mut specs = Vec::new();
        for entry in LANGUAGES.all().map(|language| language.entry()) {
            let Some(server) = entry.servers.first() else { continue };
            specs.push(ServerSpec {
                command: server.command.clone(),
                extensions: entry.files.clone(),
                roots: entry.roots.clone(),
                settings: Value::Object(entry.settings.clone()),
                is_discovered: true,
                ..ServerSpec::new(&entry.name)
            });
        }
        specs
    }

    /// The program that would serve a project in `folder`, or `None` if the language is turned off.
    ///
    /// It only looks, and runs nothing. If there is no such program, the error says how to install one.
    pub fn locate(&self, folder: impl AsRef<Path>) -> Result<Option<PathBuf>> {
        if self.is_turned_off() {
            return Ok(None);
        }
        let launcher = Launcher::new(&LANGUAGES, Sandbox::built_in());
        let files = unindexed(launcher.open_root(folder.as_ref())?);
        let search = ToolSearch::new(&launcher, self, files.root(), &files);
        search.program(&search.choose(self, true)?).map(Some)
    }
}

impl Sandbox {
    /// Runs a command as a server of the project in `folder` would be run, on this process's standard streams.
    ///
    /// A known server gets its toolchain. Leading words of the form `/usr/bin/env NAME=VALUE...` set variables.
    pub fn run(&self, command: &[String], folder: impl AsRef<Path>) -> Result<ExitStatus> {
        Launcher::new(&LANGUAGES, self.clone()).run_attached(command, &unindexed(Root::open(folder.as_ref())?))
    }
}

/// A snapshot that can read files, without the cost of a walk.
fn unindexed(root: Root) -> Snapshot {
    Vfs::new(root, &WALK_RULES).snapshot()
}
