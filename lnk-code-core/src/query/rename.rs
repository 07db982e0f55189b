//! What would it take to give this another name?

use serde_json::json;

use super::edits::patch;
use super::inquiry::Inquiry;
use crate::call::Outcome;
use crate::error::{Error, ErrorKind};
use crate::findings::Patch;
use crate::limits;
use crate::lsp::method;
use crate::question::Target;
use crate::text::{inline, is_name_char};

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
        if visit.offers("referencesProvider") {
            // A rename misses what a search for references misses.
            visit.references(&spot)?;
        }
        let edit = visit.ask_at(method::RENAME, &spot.path, spot.offset, json!({"newName": new_name}))?;
        let patch = patch(visit, &edit)?;
        if patch.diff.is_empty() {
            return invalid(format!(
                "{} finds nothing to rename there: aim at a name that this project declares",
                visit.link.server.name
            ));
        }
        Ok(patch)
    })
}
