//! Turns a target into the position of one symbol's name, or says why it cannot. It never guesses between two.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::inquiry::Inquiry;
use super::mentions::Needle;
use super::names;
use super::outline::Declared;
use super::sites::Site;
use super::spelling::{Fit, Spelling};
use super::visit::Visit;
use crate::answer::Gap;
use crate::call::Outcome;
use crate::error::Error;
use crate::files::{Project, worktree_of};
use crate::limits::{self, LOOKED_UP_USES};
use crate::position::Position;
use crate::question::{Aim, Target};
use crate::sync::lock;
use crate::text::{inline, occurrences, word_at};

/// A symbol's name, where it is declared or used.
#[derive(Clone)]
pub(super) struct Spot {
    pub(super) project: Project,
    pub(super) path: PathBuf,
    pub(super) offset: usize,
    pub(super) name: String,
    /// What is declared here, if that is known.
    pub(super) declared: Option<Declared>,
}

impl Inquiry<'_> {
    /// The one symbol that the target means.
    pub(super) fn resolve(&self, target: &Target) -> Outcome<Spot> {
        let symbols = self.resolve_all(target)?;
        let mut distinct = Vec::new();
        for in_one_project in symbols.chunk_by(|a, b| a.project == b.project) {
            match in_one_project {
                [first, _, ..] => {
                    distinct.extend(self.visit(&first.project, &first.path, |visit| visit.distinct(in_one_project))?);
                }
                only => distinct.extend_from_slice(only),
            }
        }
        match <[Spot; 1]>::try_from(distinct) {
            Ok([only]) => Ok(only),
            Err(several) => Err(self.ambiguous(&several)?.into()),
        }
    }

    /// All that the target may mean, which is at least one.
    pub(super) fn resolve_all(&self, target: &Target) -> Outcome<Vec<Spot>> {
        match &target.0 {
            Aim::Position(file, position) => Ok(vec![self.at_position(file, *position)?]),
            Aim::Name(name) => self.in_projects(&Spelling::read(name)?, |_| true),
            Aim::NameInFile(name, file) => self.in_one_file(&Spelling::read(name)?, file),
            Aim::NameOnLine(name, file, line) => self.on_line(&Spelling::read(name)?, file, *line),
        }
    }

    /// Says which file an error about a line or a character is about.
    pub(super) fn in_file(&self, file: &Path, error: &Error) -> Error {
        Error::new(error.kind(), format!("{}: {}", self.folder.name(file), error.message()))
    }

    fn at_position(&self, file: &Path, position: Position) -> Outcome<Spot> {
        let (path, project) = self.file(file)?;
        let source = self.source(&path)?;
        let offset = source.lines.offset(position).map_err(|error| self.in_file(&path, &error))?;
        let (text, line) = (source.text(), source.lines.line_range(position.line())?);
        let is_raw = |word: &Range<usize>| &text[word.clone()] == "r" && text[word.end..].starts_with('#');
        let word =
            word_at(text, offset).and_then(|word| if is_raw(&word) { word_at(text, word.end + 1) } else { Some(word) });
        // An operator or a quoted path may have a definition too.
        let word = word.unwrap_or(offset..offset);
        let is_in_lead =
            names::is_lead_in(&text[line.start..word.end]) && text[word.end..].starts_with([' ', '\t', '(']);
        if (is_in_lead || text[line.start..offset].trim().is_empty() && word.is_empty())
            && let Some(spot) = self.visit(&project, &path, |visit| visit.declared_after(&path, word.end..line.end))?
        {
            let (file, name) = (self.folder.name(&path), inline(&spot.name));
            self.note(format!("No name is at {file}:{position}, so this is about `{name}`, which that line declares."));
            return Ok(spot);
        }
        Ok(Spot { project, path, offset: word.start, name: text[word].to_owned(), declared: None })
    }

    fn on_line(&self, spelling: &Spelling, file: &Path, line: u32) -> Outcome<Vec<Spot>> {
        let (file, project) = self.file(file)?;
        let source = self.source(&file)?;
        let range = source.lines.line_range(line).map_err(|error| self.in_file(&file, &error))?;
        let spots = self.visit(&project, &file, |visit| {
            // The line may be that of a comment or an attribute that leads up to the name.
            let is_here = |(_, declared): &(PathBuf, Declared)| {
                range.contains(&declared.at) || (declared.extent.start < range.end && declared.at >= range.end)
            };
            let declared = visit.declared_in(&file, &[], |name| name == spelling.name)?;
            let declared = declared.into_iter().map(|declared| (file.clone(), declared)).filter(is_here).collect();
            let declared = visit.best_fits(spelling, declared)?;
            // A variable's value may well spell another of the same name: `self.total = total`.
            let is_decisive = |spot: &Spot| spot.declared.as_ref().is_some_and(|declared| !declared.is_value());
            if declared.iter().any(is_decisive) || (!declared.is_empty() && !spelling.qualifiers.is_empty()) {
                return Ok(declared);
            }
            let offsets = occurrences(&source.text()[range.clone()], &spelling.name).map(|at| range.start + at);
            let (written, bare): (Vec<_>, Vec<_>) = offsets.partition(|&at| spelling.is_written_at(source.text(), at));
            let offsets = if written.is_empty() { bare } else { written };
            let used = visit.used_at(spelling, offsets.into_iter().map(|offset| (&*file, offset)), true)?;
            Ok(if used.is_empty() { declared } else { used })
        })?;
        if spots.is_empty() {
            return Err(self.not_on_line(spelling, &file, line)?.into());
        }
        Ok(spots)
    }

    fn in_one_file(&self, spelling: &Spelling, file: &Path) -> Outcome<Vec<Spot>> {
        let (file, project) = self.file(file)?;
        let source = self.source(&file)?;
        let spots = self.visit(&project, &file, |visit| {
            let declared = visit.declared_in(&file, &[], |name| name == spelling.name)?;
            let declared = visit.best_fits(spelling, declared.into_iter().map(|one| (file.clone(), one)).collect())?;
            if !declared.is_empty() {
                return Ok(declared);
            }
            visit.used_at(spelling, occurrences(source.text(), &spelling.name).map(|at| (&*file, at)), false)
        })?;
        if spots.is_empty() { self.in_projects(spelling, |other| *other == project) } else { Ok(spots) }
    }

    fn in_projects(&self, spelling: &Spelling, is_wanted: impl Fn(&Project) -> bool) -> Outcome<Vec<Spot>> {
        let mut projects = self.projects_that_mention(&Needle::Name(spelling.name.clone()), &is_wanted)?;
        // A git worktree inside the folder is a copy of it, which would make every name ambiguous.
        let is_main = |project: &Project| worktree_of(&lock(&self.workspace.tree), &project.root) == self.folder.root();
        let main = projects.iter().filter(|(project, _)| is_main(project)).count();
        if (1..projects.len()).contains(&main) {
            projects.retain(|(project, _)| is_main(project));
            self.note("Other git worktrees were not searched: to ask about one, give a file in it.".to_owned());
        }
        let (mut spots, mut namesakes) = (Vec::new(), Vec::new());
        let is_named = |name: &str| name == spelling.name;
        self.visit_each(&self.that_may_declare(&projects, &spelling.name, is_named), |visit, files| {
            let declared = visit.declarations(&spelling.name, files, is_named)?;
            namesakes.extend_from_slice(&declared);
            spots.extend(visit.best_fits(spelling, declared)?);
            Ok(())
        })?;
        let fit = |spot: &Spot| spelling.fit(spot.declared.as_ref()?, &self.modules(&spot.path));
        let is_module = |project: &Project| {
            let is_named = |file: &&PathBuf| names::modules(file).last() == Some(&spelling.name);
            let survey = self.workspace.survey(self.folder.root());
            let mut files = survey.projects.get(project).into_iter().flatten().filter(is_named);
            files.any(|file| spelling.names_module(&self.modules(file)))
        };
        let is_module = !spelling.qualifiers.is_empty() && projects.iter().any(|(project, _)| is_module(project));
        // `store.cart` means that module, though `store.till.cart` might be shortened to it.
        if !spelling.qualifiers.is_empty() && (is_module || spots.iter().any(|spot| fit(spot) == Some(Fit::Exact))) {
            spots.retain(|spot| fit(spot) == Some(Fit::Exact));
        }
        if spots.is_empty() {
            // It may be a dependency's, an alias, or a module.
            self.visit_each(&projects, |visit, files| {
                let mut uses = Vec::new();
                for (file, source) in files.iter().filter_map(|file| Some((file, self.source(file).ok()?))) {
                    let offsets = occurrences(source.text(), &spelling.name);
                    let is_imported = |offset| {
                        is_module
                            && source
                                .lines
                                .line(source.lines.position_at(offset).line())
                                .is_some_and(|line| line.contains("import "))
                    };
                    let offsets =
                        offsets.filter(|&offset| spelling.is_written_at(source.text(), offset) || is_imported(offset));
                    uses.extend(offsets.map(|offset| (&**file, offset)));
                }
                spots.extend(visit.used_at(spelling, uses.into_iter(), false)?);
                Ok(())
            })?;
        }
        if spots.is_empty() && !spelling.qualifiers.is_empty() {
            self.visit_each(&projects, |visit, files| {
                spots.extend(visit.members_of_dependencies(spelling, files)?);
                Ok(())
            })?;
        }
        if spots.is_empty() {
            return Err(self.not_found(spelling, namesakes, is_wanted)?.into());
        }
        Ok(spots)
    }
}

impl Visit<'_> {
    pub(super) fn spot(&self, path: &Path, offset: usize, name: &str, declared: Option<Declared>) -> Spot {
        Spot { project: self.project.clone(), path: path.to_owned(), offset, name: name.to_owned(), declared }
    }

    /// The first declaration that is named in `rest` of a line. A column that falls just short of it can mean no other.
    fn declared_after(&self, file: &Path, rest: Range<usize>) -> Outcome<Option<Spot>> {
        let (outline, source) = (self.outline(file)?, self.inquiry.source(file)?);
        let first =
            outline.symbols.iter().find(|symbol| rest.contains(&symbol.at) && !symbol.is_group && !symbol.is_local);
        let is_meant =
            |first: &&Declared| first.is_callable() || names::is_lead_in(&source.text()[rest.start..first.at]);
        Ok(first.filter(is_meant).map(|first| self.spot(file, first.at, &first.name, Some(first.clone()))))
    }

    /// The declarations that answer best to the spelling, less those that only go with another of them.
    fn best_fits(&self, spelling: &Spelling, declared: Vec<(PathBuf, Declared)>) -> Outcome<Vec<Spot>> {
        let modules = |file| if spelling.qualifiers.is_empty() { Vec::new() } else { self.inquiry.modules(file) };
        let fits: Vec<_> = declared.iter().map(|(file, declared)| spelling.fit(declared, &modules(file))).collect();
        let best = fits.iter().flatten().min().copied();
        let best = declared.iter().zip(fits).filter(|(_, fit)| fit.is_some() && *fit == best);
        let best: Vec<_> = best.map(|(one, _)| one).collect();
        let is_lesser = |(file, declared): &(PathBuf, Declared)| {
            let is_constructor = declared.is_callable() && declared.scope.last() == Some(&declared.name);
            if declared.is_shorthand() && best.iter().any(|(_, other)| !other.is_shorthand()) {
                return Ok(self.definitions(file, declared.at)?.iter().any(|site| !site.is_at(file, declared.at)));
            }
            Outcome::Ok(best.iter().any(|(other_file, other)| {
                (is_constructor && !other.is_callable() && other.as_scope().ends_with(&declared.scope))
                    || (other_file == file && spelling.prefers(other, declared))
            }))
        };
        let mut spots = Vec::new();
        for one @ (file, declared) in best.iter().copied() {
            if !is_lesser(one)? {
                spots.push(self.spot(file, declared.at, &declared.name, Some(declared.clone())));
            }
        }
        Ok(spots)
    }

    /// One use for each symbol that these mean. A comment or a string means none. Where the caller `is_pointing` at
    /// them, a qualifier that cannot be checked is taken on trust.
    fn used_at<'p>(
        &self,
        spelling: &Spelling,
        mut uses: impl Iterator<Item = (&'p Path, usize)>,
        is_pointing: bool,
    ) -> Outcome<Vec<Spot>> {
        let (mut spots, mut modules, mut meant) = (Vec::new(), Vec::new(), HashSet::new());
        let probed: Vec<_> = uses.by_ref().take(LOOKED_UP_USES).collect();
        for in_one_file in probed.chunk_by(|a, b| a.0 == b.0) {
            let file = in_one_file[0].0;
            let probe = |&(_, offset): &(&Path, usize)| Ok((offset, self.definitions(file, offset)?));
            let probed: Vec<_> = self.with_document(file, || in_one_file.iter().map(probe).collect())?;
            for (offset, sites) in probed {
                let mut fits = spelling.is_written_at(self.inquiry.source(file)?.text(), offset);
                for site in &sites {
                    fits = fits || self.answers_to(spelling, site)?.unwrap_or(is_pointing);
                }
                let is_module = !sites.is_empty() && sites.iter().all(|site| self.is_whole_file(site, &spelling.name));
                let places: Vec<_> = sites.into_iter().map(|site| (site.path, site.position)).collect();
                let is_new = !places.is_empty() && !places.iter().any(|place| meant.contains(place));
                if fits && (is_new || !self.offers("definitionProvider")) {
                    let kind = if is_module { &mut modules } else { &mut spots };
                    kind.push(self.spot(file, offset, &spelling.name, None));
                    meant.extend(places);
                }
            }
        }
        if uses.next().is_some() {
            self.inquiry.gap(Gap::new(format!(
                "only the first {LOOKED_UP_USES} uses of `{}` were looked up, and others may mean another symbol: \
                 give a file and a line",
                spelling.shown
            )));
        }
        // In `import { Cart } from "./Cart"`, the class is meant and not its file.
        Ok(if spots.is_empty() { modules } else { spots })
    }

    fn is_whole_file(&self, site: &Site, name: &str) -> bool {
        let starts_with_name = || self.inquiry.source(&site.path).is_ok_and(|source| source.text().starts_with(name));
        (site.position.line(), site.position.character()) == (1, 1) && !(site.offset.is_some() && starts_with_name())
    }

    /// `None` if no outline says what is declared there.
    fn answers_to(&self, spelling: &Spelling, site: &Site) -> Outcome<Option<bool>> {
        let Some(offset) = site.offset else { return Ok(None) };
        let outline = self.outline(&site.path)?;
        let modules = self.inquiry.modules(&site.path);
        let fits = |declared| spelling.fit(declared, &modules).is_some();
        Ok(outline.declared_at(offset).map(fits).or((offset == 0 && spelling.names_module(&modules)).then_some(true)))
    }

    /// One spot for each symbol. Overloads, or a getter and its setter, are one if the server leads from one to another.
    fn distinct(&self, spots: &[Spot]) -> Outcome<Vec<Spot>> {
        let is_twin = |a: &Spot, b: &Spot| {
            a.declared
                .as_ref()
                .zip(b.declared.as_ref())
                .is_some_and(|(a, b)| (a.scope.last(), &a.interface) == (b.scope.last(), &b.interface))
        };
        if spots.len() > limits::PAGE_ITEMS {
            return Ok(spots.to_vec());
        }
        let mut symbols: Vec<Vec<(&Spot, Vec<Site>)>> = Vec::new();
        for spot in spots {
            let has_twin = spots.iter().filter(|other| is_twin(spot, other)).count() > 1;
            let sites = if has_twin { self.definitions(&spot.path, spot.offset)? } else { Vec::new() };
            let leads_to = |sites: &[Site], to: &Spot| sites.iter().any(|site| site.is_at(&to.path, to.offset));
            let is_linked = |(other, its_sites): &(&Spot, Vec<Site>)| {
                is_twin(spot, other) && (leads_to(&sites, other) || leads_to(its_sites, spot))
            };
            let (linked, mut apart): (Vec<_>, Vec<_>) =
                symbols.into_iter().partition(|symbol| symbol.iter().any(is_linked));
            apart.push(linked.into_iter().flatten().chain([(spot, sites)]).collect());
            symbols = apart;
        }
        Ok(symbols.iter().filter_map(|symbol| Some(symbol.first()?.0.clone())).collect())
    }
}
