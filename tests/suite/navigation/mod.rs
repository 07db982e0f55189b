//! Targets, and every tool but `diagnostics`.

mod every_tool;
mod shop;
