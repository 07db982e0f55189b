//! What the bench measures: one agent in `single`, and many at once in `many`.

pub(crate) mod many;
pub(crate) mod run;
pub(crate) mod single;
