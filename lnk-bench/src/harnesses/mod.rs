//! Runs real agent programs, such as Claude Code, against a mock model or under a spending cap.

pub(crate) mod adapters;
pub(crate) mod isolated_network;
pub(crate) mod mock_model;
pub(crate) mod network;
pub(crate) mod spend;
