//! What the bench measures.
#![allow(dead_code)]

mod floor;

use anyhow::Result;

use crate::edit_loop::Question;
use crate::findings::Findings;
use crate::project::Mention;

pub(crate) trait Session {
    fn process_id(&self) -> u32;
    fn errors(&mut self, question: Question) -> Result<Findings>;
    fn definition(&mut self, used: &Mention) -> Result<Findings>;
    fn references(&mut self, declared: &Mention) -> Result<Findings>;
}
