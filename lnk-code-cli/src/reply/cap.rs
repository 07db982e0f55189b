//! How long an answer's text may be, so that the client does not cut it and take the end of its fence away.

use serde_json::Value;

use crate::limits;

#[derive(Clone, Copy, Default)]
pub(crate) enum Cap {
    #[default]
    Usual,
    /// OpenClaw writes the text as a JSON string, and cuts that.
    OpenClaw,
}

impl Cap {
    /// By the name in the client's `initialize`.
    pub(crate) fn of_client(name: &str) -> Cap {
        if name.starts_with("openclaw") { Cap::OpenClaw } else { Cap::Usual }
    }

    pub(super) fn bytes(self) -> usize {
        match self {
            Cap::Usual => limits::TEXT_BYTES,
            Cap::OpenClaw => limits::OPENCLAW_TEXT_BYTES,
        }
    }

    /// Has `write` keep to fewer and fewer bytes, until its text fits as the client counts it.
    pub(super) fn fit<T: AsRef<str>, E>(self, write: impl Fn(usize) -> Result<T, E>) -> Result<T, E> {
        let mut bytes = self.bytes();
        loop {
            let written = write(bytes)?;
            let counted = match self {
                Cap::Usual => return Ok(written),
                Cap::OpenClaw => Value::from(written.as_ref()).to_string().len(),
            };
            // Escaping at most doubles our text, so a third always fits.
            if counted <= self.bytes() || bytes <= self.bytes() / 3 {
                return Ok(written);
            }
            bytes = bytes.min(written.as_ref().len()) * self.bytes() / counted;
        }
    }
}
