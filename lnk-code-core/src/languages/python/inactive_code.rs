//! Where a type checker finds no uses: in a branch that it knows to be dead on this platform or version.

use crate::base::text::contains;
use crate::extension::{InactiveCode, Outline};

const CONDITIONS: [&str; 4] = ["sys.platform", "sys.version_info", "os.name", "TYPE_CHECKING"];

pub(super) struct StaticConditions;

impl InactiveCode for StaticConditions {
    fn may_be_in_file(&self, text: &str) -> bool {
        CONDITIONS.iter().any(|condition| contains(text, condition))
    }

    /// Looks at the lines that open the blocks around the offset. An `else` leads on to its `if`.
    fn may_be_at(&self, text: &str, _: &Outline, offset: usize) -> bool {
        let mut inner_indent = usize::MAX;
        for (index, line) in text[..offset].rsplit('\n').enumerate() {
            let code = line.trim_start();
            let indent = line.len() - code.len();
            if (index > 0 && code.is_empty()) || indent >= inner_indent {
                continue;
            }
            if CONDITIONS.iter().any(|condition| code.contains(condition)) {
                return true;
            }
            inner_indent = indent + usize::from(code.starts_with("else") || code.starts_with("elif"));
        }
        false
    }
}
