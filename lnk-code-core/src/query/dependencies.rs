//! Finds a dependency's method by its qualified name, though no use spells that: `Vec::push` is called as `items.push`.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::names;
use super::sites::Site;
use super::spelling::Spelling;
use super::target::Spot;
use super::visit::Visit;
use crate::call::{Outcome, unless_refused};
use crate::limits;
use crate::lsp::method;
use crate::lsp::types::{Span, document, items, string};
use crate::sync::lock;
use crate::text::occurrences;

impl Visit<'_> {
    /// One use in `files` for each such member. Only the server reads the dependency's source.
    pub(super) fn members_of_dependencies(&self, spelling: &Spelling, files: &[PathBuf]) -> Outcome<Vec<Spot>> {
        let (mut spots, mut seen, mut probes) = (Vec::new(), HashSet::new(), 0..limits::LOOKED_UP_USES);
        for (file, source) in files.iter().filter_map(|file| Some((file, self.inquiry.source(file).ok()?))) {
            let is_member =
                |&at: &usize| source.text()[..at].ends_with('.') && !names::is_prose(file, source.text(), at);
            for offset in occurrences(source.text(), &spelling.name).filter(is_member) {
                if self.session.known.needs_open || probes.next().is_none() {
                    return Ok(spots);
                }
                let Some(site) = self.definitions(file, offset)?.into_iter().next() else { continue };
                let is_ours = lock(&self.inquiry.workspace.tree).entry(&site.path).is_some();
                if !is_ours && seen.insert((site.path.clone(), site.position)) && self.is_member_of(&site, spelling)? {
                    spots.push(self.spot(file, offset, &spelling.name, None));
                }
            }
        }
        Ok(spots)
    }

    fn is_member_of(&self, site: &Site, spelling: &Spelling) -> Outcome<bool> {
        let request = self.link.request(method::OUTLINE, json!({"textDocument": document(&site.path)}));
        let outline = unless_refused(request)?.unwrap_or_default();
        let line = site.position.line() - 1;
        let holds_it = |symbol: &&Value| {
            let span = Span::read(&symbol["range"]);
            (span.start.line()..=span.end.line()).contains(&line)
        };
        let mut path = Vec::new();
        let mut level = &outline;
        while let Some(symbol) = items(level).iter().find(holds_it) {
            let spelled = string(&symbol["name"]);
            path.extend(names::split(spelled.rsplit(" for ").next().unwrap_or(spelled)));
            level = &symbol["children"];
        }
        Ok(path.iter().rev().skip_while(|name| **name == spelling.name).take(1).eq(spelling.qualifiers.last()))
    }
}
