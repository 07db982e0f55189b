//! Finds declarations by name. Servers differ in what their searches match, cap and leave out, so the outlines of the
//! files that spell the name decide, and a search only adds what no outline shows, such as the work of a macro.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::inquiry::Inquiry;
use super::names;
use super::outline::Declared;
use super::visit::Visit;
use crate::answer::Gap;
use crate::call::{Outcome, Stop, unless_refused};
use crate::files::Project;
use crate::lsp::method;
use crate::lsp::types::{Location, items, string};
use crate::text::word_at;

impl Inquiry<'_> {
    /// Less the projects that only use the name, whose servers need not start.
    pub(super) fn that_may_declare(
        &self,
        projects: &[(Project, Vec<PathBuf>)],
        query: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<(Project, Vec<PathBuf>)> {
        let may_declare = |files: &[PathBuf]| files.iter().any(|file| self.may_declare(file, query, &is_wanted));
        projects.iter().filter(|(_, files)| projects.len() == 1 || may_declare(files)).cloned().collect()
    }

    /// Most files that spell a name only use it, and need no outline.
    fn may_declare(&self, file: &Path, query: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
        let Ok(source) = self.source(file) else { return true };
        let text = source.text();
        let lower = text.to_ascii_lowercase();
        let words =
            memchr::memmem::find_iter(lower.as_bytes(), &query.to_ascii_lowercase().into_bytes()).collect::<Vec<_>>();
        !query.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            || words.into_iter().filter_map(|start| word_at(text, start)).any(|word| {
                // A private name is spelled with its `#`.
                let is_private = text[..word.start].ends_with('#');
                (is_private || is_wanted(&text[word.clone()]))
                    && names::may_declare(file, text, word.start, &text[word])
            })
    }

    /// Visits each project with its files. One of several that cannot be searched leaves a gap.
    pub(super) fn visit_each(
        &self,
        projects: &[(Project, Vec<PathBuf>)],
        mut stay: impl FnMut(&Visit<'_>, &[PathBuf]) -> Outcome<()>,
    ) -> Outcome<()> {
        for (project, files) in projects {
            let Some(readable) = files.iter().find(|file| self.source(file).is_ok()) else {
                self.gap(Gap::new(format!("{} not searched: not UTF-8", self.these_were(files))));
                continue;
            };
            match self.visit(project, readable, |visit| stay(visit, files)) {
                Err(stop @ (Stop::Failed(_) | Stop::Refused(_) | Stop::Crashed(_))) if projects.len() > 1 => {
                    let cause = stop.into_partial_gap()?;
                    let message = format!("{} not searched: {}", self.these_were(files), cause.message());
                    self.gap(Gap::new(message).quoting(cause.detail().unwrap_or_default()));
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

impl Visit<'_> {
    /// What `files`, which spell `query`, declare under a wanted name. Locals and imports are left out.
    pub(super) fn declarations(
        &self,
        query: &str,
        files: &[PathBuf],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Outcome<Vec<(PathBuf, Declared)>> {
        let has_outlines = self.offers("documentSymbolProvider");
        if !has_outlines {
            self.require("workspaceSymbolProvider", "a search for symbols")?;
        }
        let mut unsearched = self.cover(files)?;
        let hits = self.search(query)?;
        if !has_outlines && hits.len() >= self.session.known.symbol_cap {
            let server = &self.link.server.name;
            let message = format!("{server} may have left symbols out of its search: give a file and a line");
            self.inquiry.gap(Gap::new(message));
        }
        let mut hits_by_file = BTreeMap::<PathBuf, Vec<Value>>::new();
        for hit in hits {
            let is_named = names::split(string(&hit["name"])).last().is_some_and(|name| is_wanted(name));
            if let Some(location) = Location::read(&hit["location"]).filter(|_| is_named) {
                hits_by_file.entry(location.path).or_default().push(hit);
            }
        }
        let mut found = Vec::new();
        for file in files {
            let hits = hits_by_file.get(file).map_or(&[][..], Vec::as_slice);
            if !hits.is_empty() || self.inquiry.may_declare(file, query, &is_wanted) {
                found.extend(self.declared_in(file, hits, &is_wanted)?.into_iter().map(|one| (file.clone(), one)));
            }
        }
        // An outline needs only the file's syntax, so most files that are in no build have one.
        for files in unsearched.values_mut() {
            let outlines = files.iter().map(|file| self.outline(file)).collect::<Outcome<Vec<_>>>()?;
            let mut outlines = outlines.iter();
            files.retain(|_| outlines.next().is_some_and(|outline| outline.symbols.is_empty()));
        }
        self.report(query, unsearched);
        Ok(found)
    }

    /// The wanted declarations of one file, in its order, with those of a search's `hits` that its outline lacks.
    pub(super) fn declared_in(
        &self,
        file: &Path,
        hits: &[Value],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Outcome<Vec<Declared>> {
        let outline = self.outline(file)?;
        let is_listed = |symbol: &&Declared| !symbol.is_group && !symbol.is_local && is_wanted(&symbol.name);
        let mut all: Vec<Declared> = outline.symbols.iter().filter(is_listed).cloned().collect();
        if let Some(view) = self.view(file).ok().filter(|_| !hits.is_empty()) {
            for hit in hits.iter().map(|hit| Declared::read(hit, None, &view)) {
                let is_same = |listed: &Declared| listed.name == hit.name && listed.extent.contains(&hit.at);
                if !hit.is_group && !outline.symbols.iter().any(is_same) && !outline.is_local(hit.at) {
                    all.push(Declared { is_unlisted: true, ..hit });
                }
            }
        }
        all.sort_by_key(|declared| declared.at);
        all.dedup_by(|a, b| (a.at, &a.name) == (b.at, &b.name));
        let mut own = Vec::new();
        for declared in all {
            if !self.is_import(file, &declared)? {
                own.push(declared);
            }
        }
        Ok(own)
    }

    fn search(&self, query: &str) -> Outcome<Vec<Value>> {
        if !self.offers("workspaceSymbolProvider") {
            return Ok(Vec::new());
        }
        let reply = self.link.request(method::SYMBOLS, json!({"query": self.session.dialect.symbol_query(query)}));
        let reply = if self.offers("documentSymbolProvider") { unless_refused(reply)? } else { Some(reply?) };
        Ok(items(&reply.unwrap_or_default()).to_vec())
    }

    /// Whether the name only stands for something that is declared elsewhere.
    fn is_import(&self, file: &Path, declared: &Declared) -> Outcome<bool> {
        let source = self.inquiry.source(file)?;
        if !declared.may_be_import(source.text()) {
            return Ok(false);
        }
        let targets = self.definitions(file, declared.at)?;
        Ok(!targets.is_empty() && !targets.iter().any(|site| site.is_at(file, declared.at)))
    }
}
