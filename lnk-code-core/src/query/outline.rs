//! What one file declares: each name's own position, and what it is declared in.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::names;
use super::view::View;
use super::visit::Visit;
use crate::call::{Outcome, unless_refused};
use crate::language::{known_language, separator};
use crate::limits;
use crate::lsp::method;
use crate::lsp::types::{Span, document, items, string, symbol_kind};
use crate::sync::lock;
use crate::text::{fingerprint, occurrences, word_at};

#[derive(Default)]
pub(crate) struct Outline {
    /// Stands for the text that it describes.
    key: u64,
    /// In the file's order.
    pub(super) symbols: Vec<Declared>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Declared {
    pub(super) name: String,
    pub(super) kind: &'static str,
    /// What it is declared in, outermost first.
    pub(super) scope: Vec<String>,
    /// The trait that it implements a part of, as it is spelled.
    pub(super) interface: Option<String>,
    pub(super) extent: Range<usize>,
    /// The offset of its name.
    pub(super) at: usize,
    /// Whether it is inside a function.
    pub(super) is_local: bool,
    /// Whether it only groups others and declares no name, as an `impl` block does.
    pub(super) is_group: bool,
    /// Whether a search gave it although the file's outline does not.
    pub(super) is_unlisted: bool,
}

impl Declared {
    /// Its qualified name, in a form that can be sent back as a target.
    pub(super) fn label(&self, file: &Path) -> String {
        self.as_scope().join(separator(file))
    }

    /// Like [`label`](Self::label), with the trait that tells it from its namesakes: `<Cart as Display>::fmt`.
    pub(super) fn full_label(&self, file: &Path) -> String {
        match (&self.interface, self.container(file)) {
            (Some(interface), Some(owner)) => format!("<{owner} as {interface}>::{}", self.name),
            (None, Some(owner)) if self.kind == "field" => format!("{owner}.{}", self.name),
            _ => self.label(file),
        }
    }

    pub(super) fn container(&self, file: &Path) -> Option<String> {
        (!self.scope.is_empty()).then(|| self.scope.join(separator(file)))
    }

    pub(super) fn is_callable(&self) -> bool {
        matches!(self.kind, "function" | "method" | "constructor")
    }

    pub(super) fn is_value(&self) -> bool {
        matches!(self.kind, "variable" | "constant")
    }

    /// Whether it is C's or C++'s announcement of something that may be defined elsewhere.
    pub(super) fn is_prototype(&self, file: &Path, text: &str) -> bool {
        let declaration = &text[self.extent.clone()];
        let needs_body = self.is_callable() || matches!(self.kind, "class" | "struct");
        known_language(file) == Some("c")
            && ((needs_body && !declaration.ends_with('}')) || declaration.starts_with("extern "))
    }

    /// Whether it is a member that may only repeat another's name: Go's embedded type, or JavaScript's `{ total }`.
    pub(super) fn is_shorthand(&self) -> bool {
        matches!(self.kind, "field" | "property") && self.extent.end == self.at + self.name.len()
    }

    /// Outlines that list imports call them variables or modules. The line tells most of those from the real ones,
    /// which spares asking the server about each.
    pub(super) fn may_be_import(&self, text: &str) -> bool {
        let line = text[..self.at].rsplit('\n').next().unwrap_or_default();
        let declares =
            |word| matches!(word, "mod" | "namespace" | "module" | "const" | "static" | "let" | "var" | "extern");
        let is_assigned =
            text[self.at..].strip_prefix(&self.name).is_some_and(|rest| rest.trim_start().starts_with(['=', ':']));
        let is_plain = self.scope.is_empty() && (self.is_value() || matches!(self.kind, "module" | "namespace"));
        self.is_unlisted || (is_plain && !is_assigned && !line.split_whitespace().any(declares))
    }

    /// Reads a `DocumentSymbol`, or the flat `SymbolInformation` of a search.
    pub(super) fn read(symbol: &Value, parent: Option<&Declared>, view: &View) -> Declared {
        let spelled = string(&symbol["name"]);
        let implemented = spelled.strip_prefix("impl").filter(|rest| rest.starts_with([' ', '<']));
        let (interface, owner) = implemented
            .map_or((None, spelled), |rest| rest.rsplit_once(" for ").map_or((None, rest), |(i, o)| (Some(i), o)));
        let is_anonymous =
            spelled.starts_with("(anonymous") || spelled.starts_with("(unnamed") || spelled.starts_with('<');
        let is_callback = spelled.ends_with(" callback");
        let mut parts = if is_anonymous || is_callback { Vec::new() } else { names::split(owner) };
        let name = parts.pop().unwrap_or_else(|| if is_anonymous { "" } else { spelled }.to_owned());
        let scope = match parent {
            _ if implemented.is_some() => parent.map(Declared::as_scope).unwrap_or_default(),
            Some(parent) => [parent.as_scope(), parts].concat(),
            None => [names::split(string(&symbol["containerName"])), parts].concat(),
        };
        let text = view.source.text();
        let extent = view.range(Span::read(symbol.get("range").unwrap_or(&symbol["location"]["range"])));
        let selection = symbol.get("selectionRange").map(|range| view.range(Span::read(range)));
        let at = [selection.clone(), Some(extent.clone())]
            .into_iter()
            .flatten()
            .find_map(|range| names::own_position(text, range, &name));
        let kind = symbol_kind(&symbol["kind"]);
        let mut declared = Declared {
            at: at.unwrap_or(selection.map_or(extent.start, |selection| selection.start)),
            interface: interface
                .map(|interface| interface.trim().to_owned())
                .or_else(|| parent.filter(|p| p.is_group)?.interface.clone()),
            is_group: implemented.is_some() || is_callback || is_anonymous,
            name,
            kind,
            scope,
            extent,
            ..Declared::default()
        };
        declared.is_local = parent.is_some_and(|parent| {
            parent.is_local || parent.is_callable() || (parent.is_value() && declared.is_value())
        });
        declared
    }

    pub(super) fn as_scope(&self) -> Vec<String> {
        self.scope.iter().chain([&self.name]).filter(|name| !name.is_empty()).cloned().collect()
    }
}

impl Outline {
    fn read(file: &Path, reply: &Value, view: &View, key: u64) -> Outline {
        let mut symbols: Vec<Declared> = Vec::new();
        let mut unread: Vec<(&Value, Option<usize>)> = items(reply).iter().map(|symbol| (symbol, None)).collect();
        while let Some((symbol, parent)) = unread.pop() {
            unread.extend(items(&symbol["children"]).iter().map(|child| (child, Some(symbols.len()))));
            symbols.push(Declared::read(symbol, parent.and_then(|index| symbols.get(index)), view));
        }
        if known_language(file) == Some("python") {
            add_assigned_members(&mut symbols, view.source.text());
        }
        symbols.sort_by_key(|symbol| symbol.at);
        Outline { key, symbols }
    }

    /// The innermost declaration that a reader would say the offset is in: not a local, nor the one named there.
    pub(super) fn within(&self, offset: usize) -> Option<&Declared> {
        let is_landmark = |symbol: &&Declared| !symbol.is_local || (symbol.is_callable() && !symbol.is_group);
        self.around(offset)
            .filter(|symbol| !symbol.name.is_empty())
            .filter(is_landmark)
            .min_by_key(|symbol| symbol.extent.len())
    }

    /// Whether what is declared at this offset is inside a function, and is not a member that the function assigns.
    pub(super) fn is_local(&self, offset: usize) -> bool {
        self.declared_at(offset)
            .map_or_else(|| self.around(offset).any(Declared::is_callable), |declared| declared.is_local)
    }

    pub(super) fn declared_at(&self, offset: usize) -> Option<&Declared> {
        self.symbols.iter().find(|symbol| symbol.at == offset && !symbol.is_group)
    }

    fn around(&self, offset: usize) -> impl Iterator<Item = &Declared> {
        self.symbols.iter().filter(move |symbol| symbol.extent.contains(&offset) && symbol.at != offset)
    }
}

/// In Python, `self.total = 0` declares a member. Not every outline says so.
fn add_assigned_members(symbols: &mut Vec<Declared>, text: &str) {
    for start in occurrences(text, "self") {
        let at = start + "self.".len();
        let starts_line = text[..start].trim_end_matches([' ', '\t']).ends_with('\n');
        let Some(word) = word_at(text, at).filter(|_| starts_line && text[start..].starts_with("self.")) else {
            continue;
        };
        let (name, rest) = (&text[word.clone()], text[word.end..].trim_start_matches(' '));
        if !rest.starts_with(['=', ':']) || rest.starts_with("==") {
            continue;
        }
        let classes = symbols.iter().filter(|symbol| symbol.kind == "class" && symbol.extent.contains(&at));
        let Some(class) = classes.min_by_key(|class| class.extent.len()) else { continue };
        let (scope, is_local) = (class.as_scope(), class.is_local);
        if !symbols.iter().any(|symbol| symbol.name == name && symbol.scope == scope) {
            let (name, kind) = (name.to_owned(), "variable");
            symbols.push(Declared { name, kind, scope, extent: word, at, is_local, ..Declared::default() });
        }
    }
}

impl Visit<'_> {
    /// Empty if the server gives no outlines, or none of this file.
    pub(super) fn outline(&self, file: &Path) -> Outcome<Arc<Outline>> {
        let Some(source) = self.inquiry.source(file).ok().filter(|_| self.offers("documentSymbolProvider")) else {
            return Ok(Arc::default());
        };
        // With the generation in the key, an outline that was made while the file changed is never used again.
        let changed =
            lock(&self.inquiry.workspace.tree).entry(file).map(|entry| entry.changed.min(self.inquiry.generation));
        let key = fingerprint((source.fingerprint, changed));
        if let Some(known) = lock(&self.session.outlines).get(file).filter(|known| known.key == key) {
            return Ok(known.clone());
        }
        let outline = Arc::new(self.with_document(file, || {
            let reply = unless_refused(self.link.request(method::OUTLINE, json!({"textDocument": document(file)})))?;
            Ok(Outline::read(file, &reply.unwrap_or_default(), &self.view(file)?, key))
        })?);
        // A file that the server has not yet listed has an empty outline, unless it is open.
        if !outline.symbols.is_empty() || self.session.known.needs_open || self.link.server.is_open(file) {
            let mut outlines = lock(&self.session.outlines);
            if outlines.len() >= limits::CACHED_OUTLINES {
                outlines.clear();
            }
            outlines.insert(file.to_owned(), outline.clone());
        }
        Ok(outline)
    }
}
