//! How long a result's text may be. A client cuts a longer one, and would take the end of the fence with it.

use serde_json::Value;

use crate::base::limits;

#[derive(Clone, Copy, Default)]
pub(crate) enum TextLimit {
    #[default]
    Standard,
    /// OpenClaw writes the text as a JSON string, and cuts that.
    OpenClaw,
}

impl TextLimit {
    /// By the name in the client's `initialize`.
    pub(crate) fn for_client(name: &str) -> TextLimit {
        if name.starts_with("openclaw") { TextLimit::OpenClaw } else { TextLimit::Standard }
    }

    pub(super) fn bytes(self) -> usize {
        match self {
            TextLimit::Standard => limits::TEXT_BYTES,
            TextLimit::OpenClaw => limits::OPENCLAW_TEXT_BYTES,
        }
    }

    /// Calls `render` with a smaller and smaller budget of bytes, until its text fits as the client measures it.
    pub(super) fn fit<T: AsRef<str>, E>(self, render: impl Fn(usize) -> Result<T, E>) -> Result<T, E> {
        let mut budget = self.bytes();
        loop {
            let text = render(budget)?;
            let measured = match self {
                TextLimit::Standard => return Ok(text),
                TextLimit::OpenClaw => Value::from(text.as_ref()).to_string().len(),
            };
            // Escaping at most doubles our text, so a third always fits.
            if measured <= self.bytes() || budget <= self.bytes() / 3 {
                return Ok(text);
            }
            budget = budget.min(text.as_ref().len()) * self.bytes() / measured;
        }
    }
}
