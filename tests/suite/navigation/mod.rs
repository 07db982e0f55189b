//! Targets, and every tool but `diagnostics`.

mod cases;
mod edits;
mod every_tool;
mod files;
mod front_ends;
mod lists;
mod moves;
mod projects;
mod renames;
mod several_targets;
mod shop;
mod targets;
mod uses;
mod verified;
