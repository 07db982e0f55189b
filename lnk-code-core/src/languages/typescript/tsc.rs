//! TypeScript 7 (`tsc --lsp`). `textDocument/diagnostic` blocks until it is answered for the files as they are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::projects::{self, Projects};
use crate::base::deadline::Outcome;
use crate::base::sync::lock;
use crate::extension::{Adapter, AdapterKind, Check, Loaded, Navigator, Reaction, WINDOW};
use crate::lsp::json::string;
use crate::lsp::proto::document;
use crate::lsp::{Client, Connection, Encoding, Initialization};
use crate::vfs::Change;

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["tsc", "tsgo"],
    server_name: Some("typescript"),
    arguments: &[],
    encoding: Encoding::PROTOCOL,
    fits: |info| info.offers("/diagnosticProvider"),
    create: |_| {
        // Else it runs npm to fetch types.
        let settings = json!({"typescript": {"disableAutomaticTypeAcquisition": true}});
        Ok((Box::<Tsc>::default(), Initialization { settings, ..Initialization::default() }))
    },
};

#[derive(Default)]
struct Tsc {
    projects: Projects,
}

impl Adapter for Tsc {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        projects::reaction(client, change)
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        self.projects.sync(server, changes);
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut anchors = BTreeMap::new();
        let start = |file: &Path| {
            if let Some(config) = self.config_of(server, file)?.filter(|config| !anchors.contains_key(config)) {
                let anchor = server.open(&self.projects.anchor(&config, file))?;
                anchors.insert(config, anchor);
            }
            let open = check.is_named().then(|| server.open(file)).transpose()?;
            Ok((server.pull_diagnostics(file), open))
        };
        check.pipeline(check.files(), WINDOW, start, |file, (pending, _open)| {
            pending.wait().map(|report| check.pulled(file, &report))
        })?;
        // A tsconfig's problems are only pushed, even when there are none, a moment after one of its files is opened.
        for config in anchors.keys() {
            let problems =
                server.wait_until(|state| state.published.get(config).map(|published| published.problems.clone()))?;
            check.configuration(server.files, config, problems);
        }
        Ok(())
    }
}

impl Navigator for Tsc {
    fn reads_closed_files(&self) -> bool {
        true
    }

    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        Ok(self.projects.load(self.config_of(server, file)?, file))
    }
}

impl Tsc {
    fn config_of(&self, server: Connection<'_>, file: &Path) -> Outcome<Option<PathBuf>> {
        if let Some(known) = lock(&self.projects.configs).get(file) {
            return Ok(known.clone());
        }
        let info = server.request("custom/projectInfo", json!({"textDocument": document(file)}))?;
        let config = Some(string(&info["configFilePath"])).filter(|path| !path.is_empty()).map(PathBuf::from);
        lock(&self.projects.configs).insert(file.to_owned(), config.clone());
        Ok(config)
    }
}
