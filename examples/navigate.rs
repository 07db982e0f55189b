//! Finds a symbol's uses by its name alone, and shows the diff that would rename it.
//!
//! `cargo run --example navigate -- examples/sample Cart::add`

#![allow(clippy::print_stdout)]

use std::time::Duration;

use lnk_code_core::{Options, Result, Sandbox, ServerPool, ServerSpec, Target};

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().unwrap_or_else(|| "examples/sample".to_owned());
    let target = Target::symbol(arguments.next().unwrap_or_else(|| "Cart::add".to_owned()));

    let rust = ServerSpec::new("rust").command(["rust-analyzer"]).extensions(["rs"]).roots(["Cargo.toml"]);
    let pool = ServerPool::builder().sandbox(Sandbox::built_in()).servers([rust]).build()?;
    let workspace = pool.workspace(folder)?;
    let options = Options::default().deadline(Duration::from_secs(120));

    match workspace.references(&target, &options)?.complete() {
        Ok(uses) => uses.items.iter().for_each(|place| println!("{:?} {}", place.path, place.position)),
        Err(gaps) => gaps.iter().for_each(|gap| println!("Incomplete: {}", gap.message())),
    }
    match workspace.rename(&target, "renamed", &options)?.complete() {
        Ok(patch) => patch.diff.lines().for_each(|line| println!("{}", line.escape_debug())),
        Err(gaps) => gaps.iter().for_each(|gap| println!("Incomplete: {}", gap.message())),
    }
    Ok(())
}
