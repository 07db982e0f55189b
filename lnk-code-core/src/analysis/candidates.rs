//! Chooses among the symbols that answer to a name. It takes one only if the others are the same symbol, or cannot be
//! what the question is about.

use super::navigation::with_lookup;
use super::resolve::Resolved;
use super::{Context, suggest};
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::base::text::inline;
use crate::extension::{Declaration, FilePosition, Lookup};

/// What is asked about the target.
#[derive(Clone, Copy)]
pub(crate) enum Question {
    /// Something that can be asked about every kind of symbol.
    Any,
    Callers,
    Implementations,
}

struct Candidate {
    resolved: Resolved,
    /// Whether an interface declares it.
    is_in_interface: bool,
}

pub(super) fn choose(cx: &Context<'_>, all: &[Resolved], question: Question) -> Outcome<Resolved> {
    if let [only] = all {
        return Ok(only.clone());
    }
    let mut candidates = Vec::new();
    for of_one_project in all.chunk_by(|a, b| a.project == b.project) {
        let first = &of_one_project[0];
        with_lookup(cx, &first.project, &first.symbol.path, |lookup| {
            for resolved in distinct(lookup, of_one_project)? {
                candidates.push(Candidate { is_in_interface: is_in_interface(lookup, &resolved)?, resolved });
            }
            Ok(())
        })?;
    }
    let best = candidates.iter().map(|it| it.rank(question)).min();
    let fitting = candidates.iter().filter(|it| Some(it.rank(question)) == best);
    let fitting: Vec<Resolved> = fitting.map(|it| it.resolved.clone()).collect();
    let [only] = &fitting[..] else { return Err(suggest::ambiguous(cx, &fitting)?.into()) };
    if candidates.len() > 1 {
        let symbol = &only.symbol;
        let line = cx.files.read(&symbol.path)?.lines.position_at(symbol.offset).line();
        let (count, name, file) = (candidates.len(), inline(&symbol.name), cx.files.name(&symbol.path));
        cx.note(format!("{count} symbols are named `{name}`. The one at {file}:{line} fits the question best."));
    }
    Ok(only.clone())
}

impl Candidate {
    /// How well it fits the question. The best is the least.
    fn rank(&self, question: Question) -> u8 {
        let Some(declaration) = &self.resolved.symbol.declaration else { return 0 };
        match question {
            Question::Any => 0,
            // A variable may hold a function, and a class is called to make an instance.
            Question::Callers => {
                u8::from(!declaration.is_callable() && declaration.kind != "class" && !declaration.is_value())
            }
            Question::Implementations if declaration.kind == "interface" => 0,
            Question::Implementations if self.is_in_interface => 1,
            Question::Implementations if declaration.is_type() => 2,
            Question::Implementations if declaration.is_callable() && !declaration.scope.is_empty() => 2,
            Question::Implementations => 3,
        }
    }
}

fn is_in_interface(lookup: &Lookup<'_>, Resolved { symbol, .. }: &Resolved) -> Outcome<bool> {
    Ok(lookup.outline(&symbol.path)?.within(symbol.offset).is_some_and(|owner| owner.kind == "interface"))
}

/// One for each symbol. Overloads, or a getter and its setter, are one if the server leads from one to another.
fn distinct(lookup: &Lookup<'_>, candidates: &[Resolved]) -> Outcome<Vec<Resolved>> {
    if candidates.len() > limits::PAGE_ITEMS {
        return Ok(candidates.to_vec());
    }
    // For each candidate, the index of the first one that is known to be the same symbol.
    let mut groups: Vec<usize> = (0..candidates.len()).collect();
    for (index, candidate) in candidates.iter().enumerate() {
        let is_rival = |other: &usize| *other != index && may_be_overloads(candidate, &candidates[*other]);
        let rivals: Vec<usize> = (0..candidates.len()).filter(is_rival).collect();
        if rivals.is_empty() {
            continue;
        }
        let definitions = lookup.definitions(&candidate.symbol.path, candidate.symbol.offset)?;
        for rival in rivals.into_iter().filter(|&rival| leads_to(&definitions, &candidates[rival])) {
            let (kept, merged) = (groups[index].min(groups[rival]), groups[index].max(groups[rival]));
            for group in groups.iter_mut().filter(|group| **group == merged) {
                *group = kept;
            }
        }
    }
    Ok(candidates.iter().enumerate().filter(|(index, _)| groups[*index] == *index).map(|(_, it)| it.clone()).collect())
}

fn may_be_overloads(one: &Resolved, other: &Resolved) -> bool {
    let owner = |it: &Declaration| (it.scope.last().cloned(), it.interface.clone());
    match (&one.symbol.declaration, &other.symbol.declaration) {
        (Some(one), Some(other)) => owner(one) == owner(other),
        _ => false,
    }
}

fn leads_to(definitions: &[FilePosition], candidate: &Resolved) -> bool {
    definitions.iter().any(|place| place.is_at(&candidate.symbol.path, candidate.symbol.offset))
}
