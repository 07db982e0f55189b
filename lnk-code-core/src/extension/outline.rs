//! What one file declares: each name's own position, and what it is declared in.

use std::ops::Range;

use super::Language;
use crate::base::text::{line_before, occurrences};
use crate::lsp::PositionMap;
use crate::lsp::proto::SymbolInfo;
use crate::vfs::Source;

#[derive(Default)]
pub(crate) struct Outline {
    /// In the file's order.
    pub(crate) declarations: Vec<Declaration>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Declaration {
    pub(crate) name: String,
    pub(crate) kind: &'static str,
    /// What it is declared in, outermost first.
    pub(crate) scope: Vec<String>,
    /// The interface that it implements a part of, as it is written.
    pub(crate) interface: Option<String>,
    pub(crate) extent: Range<usize>,
    /// The offset of its name.
    pub(crate) at: usize,
    /// Whether it is inside a function.
    pub(crate) is_local: bool,
    /// Whether it only groups others and declares no name, as a block of methods does.
    pub(crate) is_group: bool,
    /// Whether a search gave it although the file's outline does not.
    pub(crate) is_unlisted: bool,
}

impl Declaration {
    pub(crate) fn new(
        symbol: &SymbolInfo,
        parent: Option<&Declaration>,
        language: &dyn Language,
        map: &PositionMap,
    ) -> Declaration {
        let mut label = language.read_label(&symbol.name);
        let name = label.path.pop().unwrap_or_else(|| if label.is_group { "" } else { &symbol.name }.to_owned());
        let mut scope = parent.map_or_else(|| language.split_name(&symbol.container), Declaration::path);
        if !label.is_group {
            scope.append(&mut label.path);
        }
        let extent = map.range(symbol.span);
        let name_range = symbol.name_span.map(|span| map.range(span));
        let at = name_range.iter().chain([&extent]).find_map(|range| own_position(language, &map.source, range, &name));
        let mut declaration = Declaration {
            at: at.unwrap_or(name_range.map_or(extent.start, |range| range.start)),
            interface: label.interface.or_else(|| parent.filter(|parent| parent.is_group)?.interface.clone()),
            is_group: label.is_group,
            name,
            kind: symbol.kind,
            scope,
            extent,
            ..Declaration::default()
        };
        declaration.is_local = parent.is_some_and(|parent| {
            parent.is_local || parent.is_callable() || (parent.is_value() && declaration.is_value())
        });
        declaration
    }

    /// Its scope and its name.
    pub(crate) fn path(&self) -> Vec<String> {
        self.scope.iter().chain([&self.name]).filter(|name| !name.is_empty()).cloned().collect()
    }

    /// Its qualified name, in a form that can be sent back as a target.
    pub(crate) fn label(&self, language: &dyn Language) -> String {
        self.path().join(language.separator())
    }

    /// Like [`label`](Self::label), with the interface that tells it from others: `<Cart as Display>::fmt`.
    pub(crate) fn full_label(&self, language: &dyn Language) -> String {
        match (&self.interface, self.container(language)) {
            (Some(interface), Some(owner)) => format!("<{owner} as {interface}>::{}", self.name),
            (None, Some(owner)) if self.kind == "field" => format!("{owner}.{}", self.name),
            _ => self.label(language),
        }
    }

    pub(crate) fn container(&self, language: &dyn Language) -> Option<String> {
        (!self.scope.is_empty()).then(|| self.scope.join(language.separator()))
    }

    pub(crate) fn is_callable(&self) -> bool {
        matches!(self.kind, "function" | "method" | "constructor")
    }

    pub(crate) fn is_type(&self) -> bool {
        matches!(self.kind, "class" | "interface" | "struct")
    }

    pub(crate) fn is_value(&self) -> bool {
        matches!(self.kind, "variable" | "constant")
    }

    /// Whether it is a member that may only repeat another's name: an embedded type, or the shorthand `{ total }`.
    pub(crate) fn is_shorthand(&self) -> bool {
        matches!(self.kind, "field" | "property") && self.extent.end == self.at + self.name.len()
    }

    /// Outlines that list imports call them variables or modules. The line tells most of those from the real ones,
    /// which spares asking the server about each.
    pub(crate) fn may_be_import(&self, language: &dyn Language, text: &str) -> bool {
        if self.is_unlisted {
            return true;
        }
        let is_plain = self.scope.is_empty() && (self.is_value() || matches!(self.kind, "module" | "namespace"));
        let is_assigned =
            text[self.at..].strip_prefix(&self.name).is_some_and(|rest| rest.trim_start().starts_with(['=', ':']));
        let syntax = &language.entry().syntax;
        let line = line_before(text, self.at);
        let is_declared =
            line.split_whitespace().next_back().is_some_and(|last| syntax.keywords.iter().any(|word| word == last))
                && !syntax.import_lines.iter().any(|start| line.contains(start.as_str()));
        is_plain && !is_assigned && !is_declared
    }
}

impl Outline {
    pub(super) fn new(symbols: &[SymbolInfo], language: &dyn Language, map: &PositionMap) -> Outline {
        let mut declarations: Vec<Declaration> = Vec::new();
        let mut unread: Vec<(&SymbolInfo, Option<usize>)> = symbols.iter().map(|symbol| (symbol, None)).collect();
        while let Some((symbol, parent)) = unread.pop() {
            unread.extend(symbol.children.iter().map(|child| (child, Some(declarations.len()))));
            declarations.push(Declaration::new(
                symbol,
                parent.and_then(|index| declarations.get(index)),
                language,
                map,
            ));
        }
        language.refine_outline(&map.source, &mut declarations);
        declarations.sort_by_key(|declaration| declaration.at);
        Outline { declarations }
    }

    /// The innermost declaration that a reader would say the offset is in: not a local, nor the one named there.
    pub(crate) fn within(&self, offset: usize) -> Option<&Declaration> {
        let is_landmark =
            |it: &&Declaration| !it.name.is_empty() && (!it.is_local || (it.is_callable() && !it.is_group));
        self.around(offset).filter(is_landmark).min_by_key(|declaration| declaration.extent.len())
    }

    pub(crate) fn function_around(&self, offset: usize) -> Option<&Declaration> {
        self.around(offset).filter(|it| it.is_callable()).min_by_key(|function| function.extent.len())
    }

    pub(crate) fn is_at_top_level(&self, offset: usize) -> bool {
        !self.around(offset).any(|it| it.is_callable() || it.is_type())
    }

    /// Whether what is declared at this offset is inside a function, and is not a member that the function assigns.
    pub(crate) fn is_local(&self, offset: usize) -> bool {
        match self.declared_at(offset) {
            Some(declaration) => declaration.is_local,
            None => self.around(offset).any(Declaration::is_callable),
        }
    }

    pub(crate) fn declared_at(&self, offset: usize) -> Option<&Declaration> {
        let first = self.declarations.partition_point(|declaration| declaration.at < offset);
        self.declarations[first..].iter().take_while(|it| it.at == offset).find(|it| !it.is_group)
    }

    fn around(&self, offset: usize) -> impl Iterator<Item = &Declaration> {
        self.declarations.iter().filter(move |it| it.extent.contains(&offset) && it.at != offset)
    }
}

/// Where `name` is declared within `extent`, past the comments, attributes and decorators that lead up to it.
/// For servers that do not say where a declaration's name is.
pub(crate) fn own_position(
    language: &dyn Language,
    source: &Source,
    extent: &Range<usize>,
    name: &str,
) -> Option<usize> {
    let (text, start) = (source.text(), extent.start);
    let declaration = text.get(start..extent.end.max(start + name.len()).min(text.len()))?;
    if declaration == name {
        return Some(start);
    }
    let is_code = |&at: &usize| {
        let line = line_before(declaration, at).trim_start();
        let is_closed =
            line.matches(['(', '[']).count() == line.matches([')', ']']).count() && line.contains([')', ']']);
        let is_in_attribute = (line.starts_with('@') || line.starts_with("#[")) && !is_closed;
        !is_in_attribute && !language.is_in_comment_or_string(source, start + at)
    };
    let found = occurrences(declaration, name).find(is_code).or_else(|| occurrences(declaration, name).next());
    found.map(|at| start + at)
}
