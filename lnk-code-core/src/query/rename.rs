//! What would it take to give this another name?

use serde_json::json;

use super::edits::patch;
use super::inquiry::Inquiry;
use super::misread::Rereader;
use super::outline::Declared;
use super::sites::Site;
use super::target::Spot;
use super::visit::Visit;
use crate::call::Outcome;
use crate::error::{Error, ErrorKind};
use crate::findings::Patch;
use crate::language::known_language;
use crate::limits;
use crate::lsp::method;
use crate::question::Target;
use crate::sync::lock;
use crate::text::{inline, is_name_char, occurrences, word_at};

pub(crate) fn ask(inquiry: &Inquiry<'_>, target: &Target, new_name: &str) -> Outcome<Patch> {
    let invalid = |message: String| Err(Error::new(ErrorKind::InvalidArgument, message).into());
    let bare = new_name.trim_start_matches("r#").trim_start_matches(['#', '\'']);
    if bare.is_empty()
        || bare.len() > limits::NAME_CHARS
        || !bare.chars().all(is_name_char)
        || bare.starts_with(char::is_numeric)
    {
        return invalid(format!("`{}` is not a name: send the new name alone, with no qualifier", inline(new_name)));
    }
    let spot = inquiry.resolve(target)?;
    if spot.name == new_name {
        return invalid(format!("it is already named `{}`: send another name", inline(new_name)));
    }
    inquiry.visit(&spot.project, &spot.path, |visit| {
        visit.require("renameProvider", "renaming")?;
        let spot = visit.at_declaration(&spot)?;
        visit.refuse_a_clash(&spot, new_name)?;
        let mut uses = Vec::new();
        if visit.offers("referencesProvider") {
            // A rename misses what a search for references misses.
            uses = visit.references(&spot)?;
            visit.note_leftovers(&spot, &uses)?;
        } else {
            visit.cover_uses(&spot)?;
        }
        let mut edit = visit.ask_at(method::RENAME, &spot.path, spot.offset, json!({"newName": new_name}))?;
        if let Some(rereader) = Rereader::new(visit, &spot) {
            rereader.rename(&mut edit, &uses)?;
        }
        let patch = patch(visit, &edit)?;
        if patch.diff.is_empty() {
            let server = &visit.link.server.name;
            return invalid(format!(
                "{server} finds nothing to rename there: aim at a name that this project declares"
            ));
        }
        if patch
            .diff
            .lines()
            .any(|line| line.starts_with('+') && line.contains(&format!("{new_name} as {}", spot.name)))
        {
            let name = inline(&spot.name);
            inquiry.note(format!(
                "A re-export keeps `{name}` as an alias, so the files that import it there are unchanged."
            ));
        }
        Ok(patch)
    })
}

impl Visit<'_> {
    /// Asked at a use, a server may only give the import a new local name. An alias stays the target.
    fn at_declaration(&self, spot: &Spot) -> Outcome<Spot> {
        let sites = if spot.declared.is_none() { self.definitions(&spot.path, spot.offset)? } else { Vec::new() };
        // Dependencies are not tracked, even where they are kept inside the folder.
        let is_ours = |site: &&Site| lock(&self.inquiry.workspace.tree).entry(&site.path).is_some();
        let source = self.inquiry.source(&spot.path)?;
        let is_alias = occurrences(source.text(), &spot.name).any(|at| {
            let before = &source.text()[..at];
            before.ends_with(" as ")
                || (known_language(&spot.path) == Some("typescript") && before.ends_with("import "))
        });
        if !sites.is_empty() && !sites.iter().any(|site| is_ours(&site)) && !is_alias {
            let name = inline(&spot.name);
            let message = format!("`{name}` is declared outside the project's own files: import it under another name");
            return Err(Error::new(ErrorKind::OutsideFolder, message).into());
        }
        for site in sites.iter().filter(is_ours) {
            let (Some(offset), Ok(source)) = (site.offset, self.inquiry.source(&site.path)) else { continue };
            let is_named = word_at(source.text(), offset).is_some_and(|word| source.text()[word] == spot.name);
            if is_named && self.inquiry.workspace.project_of(&site.path).is_ok_and(|its| its == spot.project) {
                return Ok(Spot { path: site.path.clone(), offset, ..spot.clone() });
            }
        }
        Ok(spot.clone())
    }

    /// Most servers would rename it all the same, and in Python the one would then replace the other with no error.
    fn refuse_a_clash(&self, spot: &Spot, new_name: &str) -> Outcome<()> {
        let outline = self.outline(&spot.path)?;
        let Some(own) = outline.declared_at(spot.offset).filter(|own| !own.is_local) else { return Ok(()) };
        let has_two_namespaces = known_language(&spot.path) == Some("rust");
        let clashes = |other: &&Declared| {
            (&*other.name, &other.scope, &other.interface) == (new_name, &own.scope, &own.interface)
                && !other.is_group
                && (!has_two_namespaces || other.is_callable() == own.is_callable())
        };
        let Some(other) = outline.symbols.iter().find(clashes) else { return Ok(()) };
        let line = self.inquiry.source(&spot.path)?.lines.position_at(other.at).line();
        let (file, name) = (self.inquiry.folder.name(&spot.path), inline(new_name));
        let message = format!("line {line} of {file} already declares `{name}` in the same scope: send another name");
        Err(Error::new(ErrorKind::InvalidArgument, message).into())
    }
}
