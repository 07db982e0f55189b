//! The protocol's data, read leniently. The types of `lsp-types` fail a whole message over one odd field, and turn a
//! report that they cannot read into an empty one, which looks like a clean file.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::json::{items, number, string};
use super::{method, uri};
use crate::base::limits;
use crate::base::line_index::Utf16Position;
use crate::base::text::clip;

/// Whether a result has the shape that its request calls for. Read leniently, any other would pass for "none found".
pub(crate) fn has_valid_shape(method: &str, result: &Value) -> bool {
    let is_location = |value: &Value| ["uri", "targetUri"].iter().any(|key| value[key].is_string());
    match method {
        _ if result.is_null() => true,
        method::DECLARATION | method::DEFINITION | method::IMPLEMENTATION | method::REFERENCES => {
            result.as_array().map_or(is_location(result), |locations| locations.iter().all(is_location))
        }
        method::OUTLINE
        | method::SYMBOLS
        | method::PREPARE_CALLS
        | method::INCOMING_CALLS
        | method::CODE_ACTION
        | method::HIGHLIGHT => result.is_array(),
        method::HOVER | method::RENAME => result.is_object(),
        _ => true,
    }
}

pub(crate) fn document(path: &Path) -> Value {
    json!({"uri": uri::from_path(path)})
}

pub(crate) fn write_position(position: Utf16Position) -> Value {
    json!({"line": position.line(), "character": position.unit()})
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) start: Utf16Position,
    pub(crate) end: Utf16Position,
}

impl Span {
    pub(crate) fn read(range: &Value) -> Span {
        let position = |at: &Value| Utf16Position::new(number(&at["line"]), number(&at["character"]));
        Span { start: position(&range["start"]), end: position(&range["end"]) }
    }

    pub(crate) fn write(self) -> Value {
        json!({"start": write_position(self.start), "end": write_position(self.end)})
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// An absolute path, or the URI itself if it names no file.
    pub(crate) path: PathBuf,
    pub(crate) span: Span,
    pub(crate) container: Option<String>,
}

impl Location {
    /// Reads a `Location`, a `LocationLink` or a call hierarchy's item.
    pub(crate) fn read(value: &Value) -> Option<Location> {
        let first = |keys: &[&str]| keys.iter().find_map(|key| value.get(key));
        let uri = first(&["targetUri", "uri"])?.as_str()?;
        Some(Location {
            path: path_or_uri(uri),
            span: first(&["targetSelectionRange", "selectionRange", "targetRange", "range"])
                .map(Span::read)
                .unwrap_or_default(),
            container: value["containerName"].as_str().filter(|name| !name.is_empty()).map(str::to_owned),
        })
    }

    /// Reads null, one location, or many.
    pub(crate) fn read_all(value: &Value) -> Vec<Location> {
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Location::read).collect()
    }
}

/// A `DocumentSymbol`, or the flat `SymbolInformation` of a search.
pub(crate) struct SymbolInfo {
    pub(crate) name: String,
    pub(crate) kind: &'static str,
    pub(crate) container: String,
    /// Only a search gives this.
    pub(crate) path: Option<PathBuf>,
    pub(crate) span: Span,
    pub(crate) name_span: Option<Span>,
    pub(crate) children: Vec<SymbolInfo>,
}

impl SymbolInfo {
    /// The recursion is bounded by the JSON reader's limit on nesting.
    pub(super) fn read_all(symbols: &Value) -> Vec<SymbolInfo> {
        let read = |symbol: &Value| SymbolInfo {
            name: string(&symbol["name"]).to_owned(),
            kind: symbol_kind(&symbol["kind"]),
            container: string(&symbol["containerName"]).to_owned(),
            path: uri::to_path(string(&symbol["location"]["uri"])),
            span: Span::read(symbol.get("range").unwrap_or(&symbol["location"]["range"])),
            name_span: symbol.get("selectionRange").map(Span::read),
            children: SymbolInfo::read_all(&symbol["children"]),
        };
        items(symbols).iter().map(read).collect()
    }
}

/// A function in a call hierarchy.
#[derive(Clone)]
pub(crate) struct CallItem {
    pub(crate) name: String,
    pub(crate) location: Location,
    /// The server wants it back as it came.
    pub(super) raw: Value,
}

impl CallItem {
    pub(super) fn read(item: &Value) -> Option<CallItem> {
        Some(CallItem { name: string(&item["name"]).to_owned(), location: Location::read(item)?, raw: item.clone() })
    }

    /// Whether it stands for the top level of a file, which nothing calls.
    pub(crate) fn is_file(&self) -> bool {
        matches!(symbol_kind(&self.raw["kind"]), "file" | "module")
    }
}

pub(crate) struct IncomingCall {
    pub(crate) from: CallItem,
    /// Where the calls are, in the caller's file.
    pub(crate) spans: Vec<Span>,
}

#[derive(Clone, Debug)]
pub(crate) struct TextEdit {
    pub(crate) span: Span,
    pub(crate) new_text: String,
}

impl TextEdit {
    pub(crate) fn read_all(edits: &Value) -> Vec<TextEdit> {
        let read =
            |edit: &Value| TextEdit { span: Span::read(&edit["range"]), new_text: string(&edit["newText"]).to_owned() };
        items(edits).iter().map(read).collect()
    }
}

/// The steps of an edit, in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorkspaceEdit(pub(crate) Vec<EditStep>);

/// Each path is absolute, or is the URI itself if that names no file.
#[derive(Clone, Debug)]
pub(crate) enum EditStep {
    Edit { path: PathBuf, edits: Vec<TextEdit> },
    Create { path: PathBuf, ignore_if_exists: bool },
    Rename { from: PathBuf, to: PathBuf },
    Delete { path: PathBuf },
}

impl WorkspaceEdit {
    pub(crate) fn read(edit: &Value) -> WorkspaceEdit {
        if let Some(steps) = edit["documentChanges"].as_array() {
            return WorkspaceEdit(steps.iter().map(EditStep::read).collect());
        }
        let mut steps = Vec::new();
        for (uri, edits) in edit["changes"].as_object().into_iter().flatten() {
            steps.push(EditStep::Edit { path: path_or_uri(uri), edits: TextEdit::read_all(edits) });
        }
        WorkspaceEdit(steps)
    }

    /// Adds a replacement in a file as it is before any step.
    pub(crate) fn replace(&mut self, file: &Path, span: Span, new_text: &str) {
        let edit = TextEdit { span, new_text: new_text.to_owned() };
        match self.0.iter_mut().find(|step| matches!(step, EditStep::Edit { path, .. } if path == file)) {
            Some(EditStep::Edit { edits, .. }) => edits.push(edit),
            _ => self.0.insert(0, EditStep::Edit { path: file.to_owned(), edits: vec![edit] }),
        }
    }
}

impl EditStep {
    fn read(step: &Value) -> EditStep {
        let path = |uri: &Value| path_or_uri(string(uri));
        match step["kind"].as_str() {
            Some("create") => {
                let ignore_if_exists =
                    step["options"]["ignoreIfExists"] == true && step["options"]["overwrite"] != true;
                EditStep::Create { path: path(&step["uri"]), ignore_if_exists }
            }
            Some("rename") => EditStep::Rename { from: path(&step["oldUri"]), to: path(&step["newUri"]) },
            Some("delete") => EditStep::Delete { path: path(&step["uri"]) },
            _ => EditStep::Edit { path: path(&step["textDocument"]["uri"]), edits: TextEdit::read_all(&step["edits"]) },
        }
    }
}

pub(crate) struct QuickFix {
    pub(crate) title: String,
    /// Empty for an action that is no edit, such as a command for the server to run.
    pub(crate) edit: WorkspaceEdit,
}

fn path_or_uri(uri: &str) -> PathBuf {
    uri::to_path(uri).unwrap_or_else(|| clip(uri, limits::NAME_CHARS).into())
}

fn symbol_kind(kind: &Value) -> &'static str {
    #[rustfmt::skip]
    const KINDS: [&str; 26] = [
        "file", "module", "namespace", "package", "class", "method", "property", "field", "constructor", "enum",
        "interface", "function", "variable", "constant", "string", "number", "boolean", "array", "object", "key",
        "null", "variant", "struct", "event", "operator", "type",
    ];
    (number(kind) as usize).checked_sub(1).and_then(|index| KINDS.get(index)).unwrap_or(&"symbol")
}
