//! What an error of rustc's says about the rest of its crate.

use crate::base::gap::{Gap, GapKind};
use crate::base::text::inline;
use crate::lsp::Problem;

pub(super) const LINTS_WAIT: &str =
    "Other files of this crate have errors, and rustc runs most lints only once they are fixed.";

/// Errors of names, types and borrows, after which rustc still checks the crate's other items. After a syntax error or
/// an unknown trait it does not, and any code that is not listed here is taken for one of those.
#[rustfmt::skip]
const LATE_ERRORS: &[u16] = &[
    4, 5, 23, 26, 27, 34, 38, 40, 45, 46, 49, 50, 53, 54, 57, 61, 62, 63, 67, 69, 70, 106, 107, 117, 119, 133, 164, 185,
    186, 195, 204, 268, 271, 276, 277, 282, 283, 284, 308, 309, 310, 317, 368, 369, 373, 381, 382, 384, 392, 407, 412,
    422, 423, 424, 425, 434, 435, 451, 499, 500, 501, 502, 503, 505, 506, 507, 508, 509, 515, 521, 527, 529, 531, 532, 533,
    559, 560, 574, 592, 594, 596, 597, 599, 600, 603, 604, 605, 606, 608, 609, 610, 614, 615, 616, 618, 620, 621, 624, 631,
    700, 713, 716, 728, 782, 790,
];

/// Whether rustc may have stopped at this error.
pub(super) fn is_early(error: &Problem) -> bool {
    let code = error.code().unwrap_or_default();
    let is_lint = code.starts_with(|c: char| c.is_ascii_lowercase());
    !is_lint
        && !code
            .strip_prefix('E')
            .and_then(|number| number.parse().ok())
            .is_some_and(|number| LATE_ERRORS.contains(&number))
}

/// Whether it only says that a test, a benchmark or an example cannot be built here at all: it needs a nightly
/// compiler, or the test harness does not fit a crate without `std`. A plain `cargo check` builds none of those.
pub(super) fn is_of_other_build(error: &Problem) -> bool {
    match error.code.as_str() {
        Some("E0152" | "E0554") => true,
        Some("E0463") => error.message.starts_with("can't find crate for `test`"),
        _ => false,
    }
}

pub(super) fn stopped_early() -> Gap {
    let reason = "rustc may have stopped at an error of syntax or names elsewhere in the crate: fix that first";
    Gap::new(GapKind::Blocked, reason)
}

pub(super) fn blocked_by(package: &str) -> Gap {
    let reason =
        format!("cargo stopped at the errors in `{}`, on which this depends: fix those first", inline(package));
    Gap::new(GapKind::Blocked, reason)
}

pub(super) fn cannot_be_built() -> Gap {
    let reason = "its target needs a nightly compiler, or a test harness that this crate cannot have";
    Gap::new(GapKind::Unsupported, reason)
}
