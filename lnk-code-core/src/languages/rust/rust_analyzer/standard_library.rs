//! Makes the standard library load in full inside a host's sandbox.
//!
//! Given std's own manifest, the server asks cargo for std's dependencies, and offline it then loads only half of std.
//! Given links to the same folders without the manifest, it loads them all. Only the sandbox knows where it may write,
//! so the links are made inside it, by the one command that the server runs on request: its formatter.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::deadline::{Outcome, unless_refused};
use crate::lsp::Connection;
use crate::lsp::json::{items, merge, string};
use crate::lsp::proto::document;

/// The links repeat the library's path under a folder of the user's own, so that every start finds the same ones.
/// What it adds to its input comes back as an edit.
const MAKE_LINKS: &str = r#"
    cd "${RUST_SRC_PATH:-$(rustc --print sysroot)/lib/rustlib/src/rust/library}" || exit
    top=${TMPDIR:-/tmp}/lnk-code-std-$(id -u)
    umask 077; mkdir -p "$top" && [ -O "$top" ] && mkdir -p "$top$PWD" || exit
    for part in */; do [ -e "$top$PWD/$part" ] || ln -s "$PWD/$part" "$top$PWD" || exit; done
    cat; printf '\nlinks: %s\nlibrary: %s\n' "$top$PWD" "$PWD"
"#;

pub(super) struct Links {
    folder: PathBuf,
    library: PathBuf,
}

impl Links {
    pub(super) fn configure(links: Option<&Links>, options: &mut Value) {
        merge(options, &json!({"rustfmt": {"overrideCommand": ["/bin/sh", "-c", MAKE_LINKS]}}));
        if let Some(links) = links {
            merge(options, &json!({"cargo": {"sysrootSrc": links.folder.to_string_lossy()}}));
        }
    }

    /// `None` if the sandbox runs no shell, or has nowhere to write.
    pub(super) fn make(server: Connection<'_>) -> Outcome<Option<Links>> {
        let manifest = server.client.root.join("Cargo.toml");
        let Ok(open) = server.open(&manifest) else { return Ok(None) };
        let params = json!({"textDocument": document(&manifest), "options": {"tabSize": 4, "insertSpaces": true}});
        let outcome = server.request("textDocument/formatting", params);
        drop(open);
        server.close(&manifest);
        let edits = unless_refused(outcome)?.unwrap_or_default();
        let output: String = items(&edits).iter().map(|edit| string(&edit["newText"])).collect();
        let path = |label| output.lines().rev().find_map(|line| line.strip_prefix(label)).map(PathBuf::from);
        Ok(path("links: ").zip(path("library: ")).map(|(folder, library)| Links { folder, library }))
    }

    /// The links may exist only inside the sandbox.
    pub(super) fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Some(self.library.join(path.strip_prefix(&self.folder).ok()?))
    }
}
