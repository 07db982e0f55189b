//! For each server, the shortest known exchange after which its diagnostics are complete.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use lnk_testkit::{ChangeKind, Place, Question, Server};
use serde_json::{Value, json};

use super::connection::{Connection, ServerState, errors, list};

type Errors = Result<BTreeSet<Place>>;

/// The server's `initializationOptions`, and the settings that it may ask for.
pub(super) fn configuration(server: Server) -> (Value, Value) {
    match server {
        Server::RustAnalyzer => {
            // With several workers, a publish that clears a file can overtake the real one.
            let options = json!({"checkOnSave": false, "numThreads": 1});
            (options.clone(), json!({"rust-analyzer": options}))
        }
        Server::Pyright => (Value::Null, json!({"python": {"analysis": {"diagnosticMode": "workspace"}}})),
        Server::Ty => (Value::Null, json!({"ty": {"diagnosticMode": "workspace"}})),
        Server::TypescriptLanguageServer => {
            let tsserver = json!({"useClientFileWatcher": true, "useSyntaxServer": "never"});
            (json!({"tsserver": tsserver, "disableAutomaticTypingAcquisition": true}), json!({}))
        }
        Server::Jdtls => {
            let settings = json!({"java": {"autobuild": {"enabled": false}}});
            (json!({"settings": settings}), settings)
        }
        _ => (Value::Null, json!({})),
    }
}

/// Tells the server what changed, and returns the errors in the files asked about.
pub(super) fn check(server: Server, lsp: &mut Connection, question: Question) -> Errors {
    let files: Vec<&str> =
        question.file.map_or_else(|| question.sources.iter().map(String::as_str).collect(), |file| vec![file]);
    lsp.state.notifications.clear();
    if server != Server::Clangd {
        lsp.refresh(question.changes)?;
        lsp.notify_changes(question.changes)?;
    }
    if matches!(server, Server::RustAnalyzer | Server::Ty | Server::Gopls) {
        // rust-analyzer reads the disk some time later. ty reads it only if the mtime differs, and a file that is
        // replaced within one tick of the clock can keep its mtime. gopls answers sooner for an open file.
        for change in question.changes.iter().filter(|change| question.sources.contains(&change.path)) {
            lsp.open(&change.path)?;
        }
    }
    match server {
        Server::RustAnalyzer => rust_analyzer(lsp, &files),
        Server::Gopls => gopls(lsp, question, &files),
        Server::Pyright => {
            // A file that pyright has not listed yet is answered as if it were clean, unless it is open.
            for file in &files {
                lsp.open(file)?;
            }
            pull(lsp, &files)
        }
        Server::Ty if question.file.is_none() => ty_workspace(lsp),
        Server::Ty | Server::Tsc => pull(lsp, &files),
        Server::TypescriptLanguageServer => tsserver(lsp, question, &files),
        Server::Clangd => clangd(lsp, question, &files),
        Server::Jdtls => jdtls(lsp, question, &files),
        other => bail!("the bare client does not know how to wait for {}", other.name()),
    }
}

fn rust_analyzer(lsp: &mut Connection, files: &[&str]) -> Errors {
    let reloaded = |state: &ServerState| state.notifications.iter().any(|message| message.params["quiescent"] == false);
    let checked = |state: &ServerState| {
        let is_check = |params: &&Value| params["token"].as_str().is_some_and(|token| token.contains("flycheck"));
        let progress = state.notifications.iter().map(|message| &message.params).filter(is_check);
        let mut kinds = progress.map(|params| &params["value"]["kind"]);
        kinds.any(|kind| kind == "begin") && kinds.any(|kind| kind == "end")
    };
    loop {
        // The main loop refuses this only after it has read all that was sent before.
        let barrier = lsp.begin("bench/barrier", Value::Null)?;
        let _ = lsp.reply(&barrier)?;
        lsp.wait_until(|state| state.quiescent)?;
        lsp.state.notifications.clear();
        lsp.notify("rust-analyzer/runFlycheck", json!({"textDocument": null}))?;
        lsp.wait_until(|state| checked(state) || reloaded(state))?;
        // The one worker serves this after the publishes.
        let barrier = lsp.begin("rust-analyzer/analyzerStatus", json!({}))?;
        let _ = lsp.reply(&barrier)?;
        if !reloaded(&lsp.state) {
            return Ok(pushed(lsp, files));
        }
    }
}

fn gopls(lsp: &mut Connection, question: Question, files: &[&str]) -> Errors {
    if question.changes.iter().any(|change| change.kind == ChangeKind::Created) {
        // Otherwise gopls misses a new package that nothing imports, and one that was deleted and came back.
        for (added, removed) in [(json!([]), json!([lsp.folder()])), (json!([lsp.folder()]), json!([]))] {
            lsp.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": added, "removed": removed}}))?;
        }
    }
    if question.file.is_some() {
        return pull(lsp, files);
    }
    let any: Vec<_> = files.iter().take(1).map(|file| lsp.uri(file)).collect();
    lsp.request("workspace/executeCommand", json!({"command": "gopls.diagnose_files", "arguments": [{"Files": any}]}))?;
    Ok(pushed(lsp, files))
}

fn ty_workspace(lsp: &mut Connection) -> Errors {
    // ty holds the request open while it has nothing to report, and a file that it does not know is something.
    let previous = json!([{"uri": lsp.uri("no-such-file.py"), "value": "0"}]);
    let report = lsp.request("workspace/diagnostic", json!({"previousResultIds": previous}))?;
    let in_file = |item: &Value| errors(&lsp.path(&item["uri"]), &item["items"]).collect::<Vec<_>>();
    Ok(list(&report["items"]).flat_map(in_file).collect())
}

fn tsserver(lsp: &mut Connection, question: Question, files: &[&str]) -> Errors {
    // tsserver has a project only while one of its files is open.
    if let Some(file) = question.sources.first() {
        lsp.open(file)?;
    }
    let mut requests = Vec::new();
    for file in files {
        for command in ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"] {
            let arguments = json!([command, {"file": lsp.root.join(file).to_string_lossy()}]);
            let params = json!({"command": "typescript.tsserverRequest", "arguments": arguments});
            requests.push((file, lsp.begin("workspace/executeCommand", params)?));
        }
    }
    let mut found = BTreeSet::new();
    for (&file, id) in requests {
        let reply = lsp.result(&id)?;
        let errors = list(&reply["body"]).filter(|diagnostic| diagnostic["category"] == "error");
        let lines = errors.filter_map(|error| u32::try_from(error["start"]["line"].as_u64()?).ok());
        found.extend(lines.map(|line| Place::new(file, line)));
    }
    Ok(found)
}

/// Only the first publish after a `didOpen` is sure to have read the headers anew, so what changed is closed.
fn clangd(lsp: &mut Connection, question: Question, files: &[&str]) -> Errors {
    for change in question.changes {
        lsp.close(&change.path)?;
        if change.path.ends_with(".h") {
            for source in question.sources {
                if std::fs::read_to_string(lsp.root.join(source))?.contains(&format!("\"{}\"", change.path)) {
                    lsp.close(source)?;
                }
            }
        }
    }
    let versions = files.iter().map(|file| lsp.open(file)).collect::<Result<Vec<_>>>()?;
    for (file, version) in files.iter().zip(versions) {
        lsp.wait_until(|state| state.pushed_version.get(*file) == Some(&version))?;
    }
    Ok(pushed(lsp, files))
}

fn jdtls(lsp: &mut Connection, question: Question, files: &[&str]) -> Errors {
    for file in question.sources {
        lsp.open(file)?;
    }
    for file in files {
        let arguments = json!([lsp.uri(file), "thisFile", false]);
        let params = json!({"command": "java.project.refreshDiagnostics", "arguments": arguments});
        lsp.request("workspace/executeCommand", params)?;
    }
    Ok(pushed(lsp, files))
}

fn pull(lsp: &mut Connection, files: &[&str]) -> Errors {
    let ids = files.iter().map(|file| lsp.begin("textDocument/diagnostic", lsp.document(file)));
    let ids = ids.collect::<Result<Vec<_>>>()?;
    let mut found = BTreeSet::new();
    for (file, id) in files.iter().zip(ids) {
        found.extend(errors(file, &lsp.result(&id)?["items"]));
    }
    Ok(found)
}

fn pushed(lsp: &Connection, files: &[&str]) -> BTreeSet<Place> {
    files.iter().filter_map(|file| lsp.state.pushed.get(*file)).flatten().cloned().collect()
}
