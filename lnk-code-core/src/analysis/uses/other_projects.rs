//! Finds a symbol's uses in the workspace's other projects, each of which has a server of its own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Identity, probe};
use crate::analysis::coverage::SearchLedger;
use crate::analysis::mentions::navigating_project;
use crate::analysis::{Context, navigation};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::ErrorKind;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::text::contains;
use crate::extension::{FilePosition, Lookup};
use crate::languages::LANGUAGES;
use crate::pool::Project;

/// One project's part of the ledgers: a file, and the index of the ledger whose name it contains.
type Mention = (PathBuf, usize);

/// Passes the uses in each project to `take`. The files that it cannot settle go to their ledger as not searched.
pub(super) fn search(
    cx: &Context<'_>,
    identity: &Identity,
    ledgers: &mut [SearchLedger],
    mut take: impl FnMut(&Lookup<'_>, Vec<FilePosition>) -> Outcome<()>,
) -> Outcome<()> {
    let projects: BTreeSet<Project> = ledgers.iter().flat_map(|it| it.in_other_projects.keys()).cloned().collect();
    let mut started = 0;
    for project in projects {
        let mut mentions = Vec::new();
        for (index, ledger) in ledgers.iter_mut().enumerate() {
            for file in ledger.in_other_projects.remove(&project).unwrap_or_default() {
                if !can_reach(cx, identity, &project, &file) {
                    ledger.unrelated.push(file);
                } else if let Err(error) = cx.files.read(&file) {
                    ledger.not_searched.push((file, Gap::from_error(&error)));
                } else {
                    mentions.push((file, index));
                }
            }
        }
        let Some((first, _)) = mentions.first() else { continue };
        started += 1;
        let outcome = if started > limits::OTHER_PROJECTS {
            let reason = "too many other projects contain the name: ask again from a use in one, or exclude some";
            Ok(all_with(&mentions, &Gap::new(GapKind::Limit, reason)))
        } else {
            navigation::with_lookup_and_fault(cx, &project, first, |lookup, fault| match fault {
                Some(fault) => Ok(all_with(&mentions, &fault)),
                None => in_project(lookup, identity, ledgers, &mentions, &mut take),
            })
        };
        let unsettled = match outcome {
            Ok(unsettled) => unsettled,
            // What `take` refuses, it refuses for the whole request.
            Err(Interrupt::Failed(error)) if error.kind() == ErrorKind::InvalidArgument => return Err(error.into()),
            Err(interrupt) => all_with(&mentions, &interrupt.into_partial_gap()?),
        };
        for (file, index) in mentions {
            match unsettled.iter().find(|(mention, _)| (&mention.0, mention.1) == (&file, index)) {
                Some((_, cause)) => ledgers[index].not_searched.push((file, cause.clone())),
                None => ledgers[index].settled.push(file),
            }
        }
    }
    Ok(())
}

/// Gives the mentions that are not settled, each with the cause.
fn in_project(
    lookup: &Lookup<'_>,
    identity: &Identity,
    ledgers: &[SearchLedger],
    mentions: &[Mention],
    take: &mut impl FnMut(&Lookup<'_>, Vec<FilePosition>) -> Outcome<()>,
) -> Outcome<Vec<(Mention, Gap)>> {
    let (mut uses, mut unsettled) = (Vec::new(), Vec::new());
    for mention @ (file, index) in mentions {
        let loaded = lookup.load(file)?;
        let _visit = loaded.is_err().then(|| lookup.visit(file)).transpose()?;
        let mut probed = probe::whole_file(lookup, identity, file, &ledgers[*index].name)?;
        for alias in aliases_among(lookup, &probed.uses)? {
            for user in lookup.mentions(&alias)?.iter().filter(|user| lookup.files.read(user).is_ok()) {
                probed.uses.extend(probe::whole_file(lookup, identity, user, &alias)?.uses);
            }
        }
        match loaded {
            Err(cause) if probed.has_unknown || !probed.has_known => unsettled.push((mention.clone(), cause)),
            Ok(()) if probed.has_unknown => unsettled.push((mention.clone(), unlinked())),
            _ => {}
        }
        uses.extend(probed.uses);
    }
    FilePosition::sort_and_dedup(&mut uses);
    take(lookup, uses)?;
    Ok(unsettled)
}

fn aliases_among(lookup: &Lookup<'_>, uses: &[FilePosition]) -> Outcome<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for place in uses {
        let Some(offset) = place.offset else { continue };
        names.extend(LANGUAGES.of(&place.path).aliases(lookup, &place.path, offset)?.into_iter().map(|it| it.name));
    }
    Ok(names)
}

/// False if the language takes code from another folder only by a manifest's word, and the file's have none.
fn can_reach(cx: &Context<'_>, identity: &Identity, project: &Project, file: &Path) -> bool {
    let entry = LANGUAGES.of(file).entry();
    let Some(sign) = &entry.local_dependency else { return true };
    let is_in_another_project =
        |home: &PathBuf| cx.files.info(home).is_some() && navigating_project(cx, home).as_ref() != Some(project);
    if identity.files.is_empty() || !identity.files.iter().all(is_in_another_project) {
        return true;
    }
    let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(&project.root));
    let mut manifests = folders.flat_map(|folder| entry.roots.iter().map(move |name| folder.join(name)));
    manifests.any(|manifest| cx.files.read_text(&manifest).is_ok_and(|text| contains(&text, sign)))
}

fn all_with(mentions: &[Mention], cause: &Gap) -> Vec<(Mention, Gap)> {
    mentions.iter().map(|mention| (mention.clone(), cause.clone())).collect()
}

fn unlinked() -> Gap {
    let reason = "it is in another project, whose server cannot tell what the name means there: read it, or make that \
                  project depend on this one's source";
    Gap::new(GapKind::Configuration, reason)
}
