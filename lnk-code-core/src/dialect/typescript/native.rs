//! TypeScript 7 (`tsc --lsp`). A pull blocks until it is answered for the files as they are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Projects;
use crate::call::Outcome;
use crate::dialect::check::WINDOW;
use crate::dialect::{Check, Cover, Dialect, Known, Reaction, pull, quiet};
use crate::files::Change;
use crate::lsp::types::{document, string};
use crate::server::{Handshake, Link, Server};
use crate::sync::lock;

pub(in crate::dialect) const KNOWN: Known = Known {
    programs: &["tsc", "tsgo"],
    own_name: "typescript",
    fits: |identity| identity.offers("/diagnosticProvider"),
    create: |_| {
        // Else it runs npm to fetch types.
        let settings = json!({"typescript": {"disableAutomaticTypeAcquisition": true}});
        (Box::<Native>::default(), Handshake { settings, ..Handshake::default() })
    },
    needs_open: false,
    symbol_cap: 256,
    ..quiet::KNOWN
};

#[derive(Default)]
struct Native {
    projects: Projects,
}

impl Dialect for Native {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        super::reaction(server, change)
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        self.projects.sync(link, changes);
        Ok(())
    }

    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut anchors = BTreeMap::new();
        let start = |file: &Path| {
            if let Some(config) = self.config_of(link, file)?.filter(|config| !anchors.contains_key(config)) {
                let anchor = link.open(&self.projects.anchor(&config, file))?;
                anchors.insert(config, anchor);
            }
            let open = check.is_one_file.then(|| link.open(file)).transpose()?;
            Ok((pull(link, file), open))
        };
        check.each_file(WINDOW, start, |file, (pending, _open)| {
            pending.wait().map(|report| check.pulled(file, &report))
        })?;
        // A tsconfig's problems are only pushed, even when there are none, a moment after one of its files is opened.
        for config in anchors.keys() {
            let problems =
                link.wait_until(|state| state.published.get(config).map(|published| published.problems.clone()))?;
            check.configuration(config, problems);
        }
        Ok(())
    }

    fn cover(&self, link: Link<'_>, file: &Path) -> Outcome<Cover> {
        Ok(self.projects.cover(self.config_of(link, file)?, file))
    }
}

impl Native {
    fn config_of(&self, link: Link<'_>, file: &Path) -> Outcome<Option<PathBuf>> {
        if let Some(known) = lock(&self.projects.configs).get(file) {
            return Ok(known.clone());
        }
        let info = link.request("custom/projectInfo", json!({"textDocument": document(file)}))?;
        let config = Some(string(&info["configFilePath"])).filter(|path| !path.is_empty()).map(PathBuf::from);
        lock(&self.projects.configs).insert(file.to_owned(), config.clone());
        Ok(config)
    }
}
