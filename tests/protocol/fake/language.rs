//! The fake's language, in files that end in `.fk`.
//!
//! `def NAME` declares a name, and `use NAME` is an error unless some file declares it. `ERROR`, `WARNING`, `INFO`
//! and `HINT` are problems, with the rest of their line as the message. `\n` in a message is a line break.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::{Value, json};

/// The disk is read at the start and on a watched event, never else: what the client fails to tell stays unknown.
#[derive(Default)]
pub(super) struct Files {
    pub(super) open: BTreeMap<PathBuf, String>,
    on_disk: BTreeMap<PathBuf, String>,
}

struct Word<'a> {
    path: &'a Path,
    line: usize,
    /// In UTF-16 units.
    start: usize,
    text: &'a str,
    before: &'a str,
    after: &'a str,
}

impl Word<'_> {
    fn end(&self) -> usize {
        self.start + self.text.encode_utf16().count()
    }

    fn range(&self) -> Value {
        range(self.line, self.start, self.end())
    }

    fn location(&self) -> Value {
        json!({"uri": uri(self.path), "range": self.range()})
    }

    fn is_declared(&self) -> bool {
        self.before.ends_with("def ")
    }

    fn symbol(&self) -> Value {
        json!({"name": self.text, "kind": 12, "location": self.location()})
    }
}

impl Files {
    pub(super) fn under(root: &Path) -> Files {
        let (mut files, mut folders) = (Files::default(), vec![root.to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) && entry.file_name() != "node_modules" {
                    folders.push(entry.path());
                }
                files.load(&entry.path());
            }
        }
        files
    }

    pub(super) fn load(&mut self, path: &Path) {
        self.on_disk.remove(path);
        let is_source = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("fk"));
        if is_source
            && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() < 1 << 20)
            && let Ok(text) = fs::read_to_string(path)
        {
            self.on_disk.insert(path.to_owned(), text.trim_start_matches('\u{feff}').to_owned());
        }
    }

    pub(super) fn problems(&self, path: &Path) -> Vec<Value> {
        let problem = |word: Word| {
            let (severity, message) = match ["ERROR", "WARNING", "INFO", "HINT"].iter().position(|&w| w == word.text) {
                Some(index) => (index + 1, word.after.trim().replace("\\n", "\n")),
                None if word.before.ends_with("use ")
                    && !self.words().any(|w| w.is_declared() && w.text == word.text) =>
                {
                    (1, format!("{} is not declared", word.text))
                }
                None => return None,
            };
            Some(json!({"range": word.range(), "severity": severity, "message": message, "source": "fake", "code": 7}))
        };
        self.words_in(path).filter_map(problem).collect()
    }

    /// `None` for a method that it does not know.
    pub(super) fn answer(&self, method: &str, params: &Value) -> Option<Value> {
        let file = params.get("textDocument").map(|document| path(&document["uri"])).unwrap_or_default();
        let at = |key: &str| params["position"][key].as_u64().map(|number| number as usize);
        let is_pointed_at = |word: &Word| {
            at("line") == Some(word.line) && (Some(word.start)..=Some(word.end())).contains(&at("character"))
        };
        let pointed_at = self.words_in(&file).find(is_pointed_at);
        let name = pointed_at.as_ref().map(|word| word.text);
        let uses = || self.words().filter(move |word| Some(word.text) == name);
        Some(match method {
            "textDocument/diagnostic" => json!({"kind": "full", "items": self.problems(&file)}),
            "textDocument/definition" if pointed_at.as_ref().is_some_and(Word::is_declared) => pointed_at?.location(),
            "textDocument/definition" => uses().filter(Word::is_declared).map(|word| word.location()).collect(),
            "textDocument/references" => uses().map(|word| word.location()).collect(),
            "textDocument/hover" => json!(uses().find(Word::is_declared).map(|word| json!({"contents": word.after}))),
            "textDocument/documentSymbol" => {
                self.words_in(&file).filter(Word::is_declared).map(|word| word.symbol()).collect()
            }
            "workspace/symbol" => {
                let matches = |word: &Word| word.is_declared() && word.text.contains(params["query"].as_str().unwrap());
                self.words().filter(matches).map(|word| word.symbol()).collect()
            }
            "textDocument/rename" => {
                let mut changes = BTreeMap::<_, Vec<_>>::new();
                for word in uses() {
                    let edit = json!({"range": word.range(), "newText": params["newName"]});
                    changes.entry(uri(word.path)).or_default().push(edit);
                }
                json!({"changes": changes})
            }
            _ => return None,
        })
    }

    fn words(&self) -> impl Iterator<Item = Word<'_>> {
        let closed = self.on_disk.keys().filter(|path| !self.open.contains_key(*path));
        self.open.keys().chain(closed).flat_map(|path| self.words_in(path))
    }

    fn words_in<'a>(&'a self, path: &Path) -> impl Iterator<Item = Word<'a>> + use<'a> {
        let file = self.open.get_key_value(path).or_else(|| self.on_disk.get_key_value(path));
        file.into_iter().flat_map(|(path, text)| {
            text.lines().enumerate().flat_map(move |(line, text)| {
                let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
                words.map(move |word| {
                    let (before, rest) = text.split_at(word.as_ptr().addr() - text.as_ptr().addr());
                    Word {
                        path,
                        line,
                        start: before.encode_utf16().count(),
                        text: word,
                        before,
                        after: &rest[word.len()..],
                    }
                })
            })
        })
    }
}

pub(crate) fn range(line: usize, start: usize, end: usize) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

/// It escapes more than the client does, so that no test passes by comparing two URIs as strings.
pub(crate) fn uri(path: &Path) -> String {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC)).replace("%2F", "/")
}

pub(super) fn path(uri: &Value) -> PathBuf {
    let escaped = uri.as_str().unwrap().strip_prefix("file://").unwrap();
    assert!(escaped.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~/%".contains(&byte)), "{uri} is no URI");
    OsString::from_vec(percent_decode_str(escaped).collect()).into()
}
