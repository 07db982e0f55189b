//! Which files spell a name. A server must have searched each of these before its answer is whole.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use memchr::memmem;

use super::inquiry::Inquiry;
use super::names;
use crate::call::Outcome;
use crate::files::Project;
use crate::sync::lock;
use crate::text::occurrences;

const REMEMBERED: usize = 32;

/// The last few searches, each good until the next change on disk.
#[derive(Default)]
pub(crate) struct Mentions(Mutex<VecDeque<(Search, Arc<[PathBuf]>)>>);

#[derive(PartialEq)]
struct Search {
    epoch: u64,
    project: Project,
    needle: Needle,
}

#[derive(Clone, PartialEq)]
pub(super) enum Needle {
    /// This whole word.
    Name(String),
    /// This lower-case text, in any case, anywhere in a word.
    Part(String),
}

impl Needle {
    fn is_in(&self, bytes: &[u8]) -> bool {
        let text = || String::from_utf8_lossy(bytes);
        match self {
            // An operator is used without its name.
            Needle::Name(name) if name.is_empty() || names::is_operator(name) => true,
            Needle::Name(name) => {
                memmem::find(bytes, name.as_bytes()).is_some() && occurrences(&text(), name).next().is_some()
            }
            Needle::Part(part) => text().to_lowercase().contains(part),
        }
    }
}

impl Inquiry<'_> {
    pub(super) fn mentions(&self, project: &Project, needle: &Needle) -> Outcome<Arc<[PathBuf]>> {
        let search = Search { epoch: self.epoch, project: project.clone(), needle: needle.clone() };
        let remembered = &self.workspace.mentions.0;
        if let Some((_, files)) = lock(remembered).iter().find(|(earlier, _)| *earlier == search) {
            return Ok(files.clone());
        }
        let survey = self.workspace.survey(self.folder.root());
        let mut files = Vec::new();
        for file in survey.projects.get(project).into_iter().flatten() {
            self.call.go_on(|| "the files were still being searched".to_owned())?;
            if self.folder.read_bytes(file).is_ok_and(|bytes| needle.is_in(&bytes)) {
                files.push(file.clone());
            }
        }
        let files: Arc<[PathBuf]> = files.into();
        let mut remembered = lock(remembered);
        remembered.truncate(REMEMBERED - 1);
        remembered.push_front((search, files.clone()));
        Ok(files)
    }

    /// The projects that spell it, each with those of its files, less what the caller excludes.
    pub(super) fn projects_that_mention(
        &self,
        needle: &Needle,
        is_wanted: impl Fn(&Project) -> bool,
    ) -> Outcome<Vec<(Project, Vec<PathBuf>)>> {
        let mut found = Vec::new();
        for project in self.workspace.survey(self.folder.root()).projects.keys().filter(|project| is_wanted(project)) {
            let mentions = self.mentions(project, needle)?;
            let kept: Vec<_> =
                mentions.iter().filter(|file| !self.options.excludes(self.folder.relative(file))).cloned().collect();
            if !kept.is_empty() {
                found.push((project.clone(), kept));
            }
        }
        Ok(found)
    }
}
