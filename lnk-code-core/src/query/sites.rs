//! Turns a server's locations into places. A line is read only from a file inside the files folder.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::inquiry::Inquiry;
use super::view::View;
use super::visit::Visit;
use crate::call::{Outcome, unless_refused};
use crate::findings::{Page, Place};
use crate::limits;
use crate::lsp::method;
use crate::lsp::types::{Location, Span};
use crate::position::Position;
use crate::text::{clip, is_name_char};

/// Sorts by depth, then path, then position.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Site {
    pub(super) depth: Option<usize>,
    pub(super) path: PathBuf,
    pub(super) position: Position,
    /// `None` if the file may not, or cannot, be read.
    pub(super) offset: Option<usize>,
    pub(super) within: Option<String>,
}

impl Site {
    pub(super) fn is_at(&self, path: &Path, offset: usize) -> bool {
        self.path == path && self.offset == Some(offset)
    }
}

impl Visit<'_> {
    /// Sorted, with none twice, and none in a file that is gone.
    pub(super) fn sites(&self, mut locations: Vec<Location>) -> Vec<Site> {
        for location in &mut locations {
            self.session.dialect.real_path(&location.path).into_iter().for_each(|path| location.path = path);
        }
        locations.sort_by(|a, b| (&a.path, a.span).cmp(&(&b.path, b.span)));
        let mut sites = Vec::new();
        for in_one_file in locations.chunk_by(|a, b| a.path == b.path) {
            let path = &in_one_file[0].path;
            let is_inside = path.starts_with(self.inquiry.folder.root());
            let view = is_inside.then(|| self.view(path).ok()).flatten();
            if is_inside && view.is_none() && path.symlink_metadata().is_err() {
                continue;
            }
            sites.extend(in_one_file.iter().map(|location| {
                let offset = view.as_ref().map(|view| last_name(view, location.span));
                let position = view.as_ref().zip(offset).map(|(view, offset)| view.source.lines.position_at(offset));
                let position = position.unwrap_or_else(|| Position::unconverted(location.span.start));
                Site { depth: None, path: path.clone(), position, offset, within: location.container.clone() }
            }));
        }
        sites.dedup_by(|a, b| (&a.path, a.position) == (&b.path, b.position));
        sites
    }

    /// Asks for locations. Where the server may have answered from an older text of a file, it is asked again.
    pub(super) fn locate(&self, method: &'static str, file: &Path, offset: usize, more: &Value) -> Outcome<Vec<Site>> {
        let ask = || {
            self.with_document(file, || {
                Ok(self.sites(Location::read_all(&self.ask_at(method, file, offset, more.clone())?)))
            })
        };
        let sites = ask()?;
        if self.cover_doubted(sites.iter().map(|site| site.path.clone()))? { ask() } else { Ok(sites) }
    }

    /// Has the server read again those of the files that it may know from an older text. Says whether there were any.
    pub(super) fn cover_doubted(&self, files: impl Iterator<Item = PathBuf>) -> Outcome<bool> {
        let doubted: Vec<PathBuf> = files.filter(|file| self.session.dialect.doubts(file)).collect();
        self.cover(&doubted).map(|_| !doubted.is_empty())
    }

    /// What the name at `offset` refers to. Nothing, if the server does not know or cannot say.
    pub(super) fn definitions(&self, file: &Path, offset: usize) -> Outcome<Vec<Site>> {
        if !self.offers("definitionProvider") {
            return Ok(Vec::new());
        }
        Ok(unless_refused(self.locate(method::DEFINITION, file, offset, &json!({})))?.unwrap_or_default())
    }

    /// The page that was asked for, each place with the symbol that it is within.
    pub(super) fn places(&self, sites: Vec<Site>) -> Outcome<Page<Place>> {
        self.inquiry.options.page(sites).try_map(|site| Ok(self.inquiry.place(self.placed_within(site)?)))
    }

    pub(super) fn placed_within(&self, mut site: Site) -> Outcome<Site> {
        if let Some(offset) = site.offset.filter(|_| site.within.is_none() && self.link.server.spec.serves(&site.path))
        {
            site.within = self.outline(&site.path)?.within(offset).map(|around| around.label(&site.path));
        }
        Ok(site)
    }
}

/// Where the span starts, or for a path such as `self.total`, where its last name does: only that means the symbol.
fn last_name(view: &View, span: Span) -> usize {
    let range = view.range(span);
    let spanned = &view.source.text()[range.clone()];
    let is_path = spanned.chars().all(|c| is_name_char(c) || c == '.') && spanned.ends_with(is_name_char);
    range.start + spanned.rfind('.').filter(|_| is_path).map_or(0, |dot| dot + 1)
}

impl Inquiry<'_> {
    pub(super) fn site_at(&self, file: &Path, offset: usize) -> crate::Result<Site> {
        let position = self.source(file)?.lines.position_at(offset);
        Ok(Site { depth: None, path: file.to_owned(), position, offset: Some(offset), within: None })
    }

    pub(super) fn place(&self, site: Site) -> Place {
        let source = site.offset.and_then(|_| self.source(&site.path).ok());
        let (line, reach) = (site.position.line(), self.options.context as u32);
        let mut context = Vec::new();
        if let Some(source) = source.as_ref().filter(|_| reach > 0) {
            let numbers = line.saturating_sub(reach).max(1)..=line.saturating_add(reach);
            let numbers = numbers.filter(|&number| number as usize <= source.lines.line_count());
            context.extend(
                numbers.filter_map(|number| {
                    Some((number, clip(source.lines.line(number)?.trim_end(), limits::LINE_CHARS)))
                }),
            );
        }
        Place {
            path: self.folder.relative(&site.path).to_owned(),
            position: site.position,
            text: source.and_then(|source| Some(clip(source.lines.line(line)?.trim(), limits::LINE_CHARS))),
            within: site.within.map(|within| clip(&within, limits::LINE_CHARS)),
            depth: site.depth,
            context,
        }
    }
}
