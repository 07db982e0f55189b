//! Makes a server search every file that spells a name, and names the ones that it cannot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::mentions::Needle;
use super::sites::Site;
use super::target::Spot;
use super::visit::Visit;
use crate::answer::Gap;
use crate::call::Outcome;
use crate::dialect::Cover;
use crate::files::worktree_of;
use crate::language::extension;
use crate::limits;
use crate::sync::lock;
use crate::text::inline;

/// The files that were not searched, by the phrase that says why.
pub(super) type Unsearched = BTreeMap<&'static str, Vec<PathBuf>>;

impl Visit<'_> {
    pub(super) fn cover(&self, files: &[PathBuf]) -> Outcome<Unsearched> {
        let mut unsearched = Unsearched::new();
        for file in files {
            let why = match self.cover_of(file)? {
                Cover::Yes => None,
                Cover::WhileOpen(anchor) => self.hold(&anchor),
                Cover::No(why) => Some(why),
            };
            why.into_iter().for_each(|why| unsearched.entry(why).or_default().push(file.clone()));
        }
        Ok(unsearched)
    }

    /// Covers the files that spell the target's name, and reports what a search for its uses will miss.
    pub(super) fn cover_uses(&self, spot: &Spot) -> Outcome<()> {
        let (inquiry, needle) = (self.inquiry, Needle::Name(spot.name.clone()));
        let mut unsearched = self.cover(&inquiry.mentions(self.project, &needle)?)?;
        let worktree = |root: &Path| worktree_of(&lock(&inquiry.workspace.tree), root);
        let others = inquiry.projects_that_mention(&needle, |other| {
            other.language == self.project.language
                && other != self.project
                && worktree(&other.root) == worktree(&self.project.root)
        })?;
        for (_, files) in others {
            unsearched
                .entry("another project has a server of its own: ask again from a use in one of them")
                .or_default()
                .extend(files);
        }
        if !unsearched.is_empty() && !self.is_local(spot)? {
            self.report(&spot.name, unsearched);
        }
        self.own_up_to_blind_spot()
    }

    pub(super) fn report(&self, name: &str, unsearched: Unsearched) {
        for (why, mut files) in unsearched {
            files.retain(|file| !self.inquiry.options.excludes(self.inquiry.folder.relative(file)));
            if !files.is_empty() {
                let these_were = self.inquiry.these_were(&files);
                self.inquiry.gap(Gap::new(format!(
                    "{these_were} not searched, though `{}` is spelled there: {why}",
                    inline(name)
                )));
            }
        }
    }

    pub(super) fn own_up_to_blind_spot(&self) -> Outcome<()> {
        self.session.dialect.blind_spot(self.link)?.into_iter().for_each(|gap| self.inquiry.gap(gap));
        Ok(())
    }

    /// Says why an empty answer about this file may be no answer at all.
    pub(super) fn doubt_emptiness(&self, spot: &Spot) -> Outcome<()> {
        self.report(&spot.name, self.cover(std::slice::from_ref(&spot.path))?);
        self.own_up_to_blind_spot()
    }

    pub(super) fn cover_of(&self, file: &Path) -> Outcome<Cover> {
        if let Some(known) = lock(&self.session.covers).get(file) {
            return Ok(known.clone());
        }
        let synced = self.session.synced();
        let cover = match self.session.dialect.cover(self.link, file) {
            Err(crate::call::Stop::Failed(error)) if error.kind() == crate::ErrorKind::File => Cover::No(UNREADABLE),
            // A server passes over these with no word, unless it searches only what it was given.
            Ok(Cover::Yes) if self.inquiry.source(file).is_err() => Cover::No(UNREADABLE),
            Ok(Cover::Yes) if extension(file).contains(char::is_uppercase) && !self.session.known.indexes_on_open => {
                Cover::No("its extension is in upper case: rename it")
            }
            other => other?,
        };
        let mut covers = lock(&self.session.covers);
        if synced == self.session.synced() {
            covers.insert(file.to_owned(), cover.clone());
        }
        Ok(cover)
    }

    /// Keeps a document open until the visit ends. Returns why not, if it cannot.
    fn hold(&self, file: &Path) -> Option<&'static str> {
        let mut holds = self.holds.borrow_mut();
        if holds.iter().any(|hold| hold.path == file) {
            return None;
        }
        if holds.len() >= limits::OPEN_DOCUMENTS / 2 {
            return Some("too many files are outside the project's configuration: add them to it");
        }
        self.link.open(file).map(|hold| holds.push(hold)).err().map(|_| UNREADABLE)
    }

    /// Whether the target is declared inside a function, so that no other file can mean it.
    pub(super) fn is_local(&self, spot: &Spot) -> Outcome<bool> {
        let definitions = self.definitions(&spot.path, spot.offset)?;
        let outline = self.outline(&spot.path)?;
        let is_in_function =
            |site: &Site| site.path == spot.path && site.offset.is_some_and(|offset| outline.is_local(offset));
        Ok(!definitions.is_empty() && definitions.iter().all(is_in_function))
    }
}

const UNREADABLE: &str = "it is not UTF-8, or too large";
