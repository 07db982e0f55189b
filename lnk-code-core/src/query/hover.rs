//! What is this?

use std::path::Path;

use serde_json::{Value, json};

use super::inquiry::Inquiry;
use super::visit::Visit;
use crate::call::Outcome;
use crate::findings::Hover;
use crate::lsp::method;
use crate::lsp::types::string;
use crate::question::Target;

pub(crate) fn ask(inquiry: &Inquiry<'_>, target: &Target) -> Outcome<Hover> {
    let spot = inquiry.resolve(target)?;
    inquiry.visit(&spot.project, &spot.path, |visit| {
        visit.require("hoverProvider", "hover")?;
        let text = visit.unless_nameless(visit.hover_at(&spot.path, spot.offset))?;
        if text.is_empty() {
            visit.require_symbol(&spot)?;
        }
        Ok(Hover { text })
    })
}

impl Visit<'_> {
    fn hover_at(&self, file: &Path, offset: usize) -> Outcome<String> {
        let reply = self.ask_at(method::HOVER, file, offset, json!({}))?;
        Ok(crate::text::clip(markdown(&reply["contents"]).trim(), crate::limits::HOVER_CHARS))
    }
}

/// The contents are a string, marked-up text, code with its language, or a list of those.
fn markdown(contents: &Value) -> String {
    match (contents, contents["language"].as_str()) {
        (Value::Array(parts), _) => parts.iter().map(markdown).collect::<Vec<_>>().join("\n\n"),
        (Value::String(text), _) => text.clone(),
        (_, Some(language)) => format!("```{language}\n{}\n```", string(&contents["value"])),
        (_, None) => string(&contents["value"]).to_owned(),
    }
}
