//! Prints what is broken in a project, and says how far that can be trusted.
//!
//! `cargo run --example check -- examples/sample`

#![allow(clippy::print_stdout)]

use lnk_code_core::{Completeness, Options, Result, Scope, Workspace};

fn main() -> Result<()> {
    let folder = std::env::args().nth(1).unwrap_or_else(|| "examples/sample".to_owned());
    let workspace = Workspace::open(folder)?;
    let (completeness, found) = workspace.diagnostics(&Scope::all(), &Options::default())?.into_parts();

    // Paths and messages come from the project, so they are printed with their escapes.
    for problem in &found.page.items {
        println!("{:?} {}: {}: {:?}", problem.path, problem.position, problem.severity, problem.message);
    }
    match completeness {
        Completeness::Confirmed => println!("Errors: {}. The servers confirmed that this is all.", found.errors),
        Completeness::Assumed => println!("Errors: {}. The servers went quiet.", found.errors),
        Completeness::Incomplete(gaps) => gaps.iter().for_each(|gap| println!("Incomplete: {}", gap.message())),
    }
    Ok(())
}
