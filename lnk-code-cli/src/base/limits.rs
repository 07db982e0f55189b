//! The binary's limits and default timeouts. docs/limits.md says what happens past each.

use std::time::Duration;

const KIB: usize = 1024;

pub(crate) const MCP_LINE_BYTES: usize = 4 * KIB * KIB;
pub(crate) const BATCH_MESSAGES: usize = 1000;
pub(crate) const CALLS_IN_FLIGHT: usize = 128;
pub(crate) const ARGUMENT_BYTES: usize = 4 * KIB;

/// An answer's text is shorter than this, which is where Link cuts it.
pub(crate) const TEXT_BYTES: usize = 32 * KIB;
/// The same for OpenClaw, as a JSON string. It cuts at 16,000 characters for some models, 1,200 of them its own.
pub(crate) const OPENCLAW_TEXT_BYTES: usize = 14 * KIB;
/// How much of `TEXT_BYTES` the gaps' messages may take. Their details may take as much again.
pub(crate) const GAP_BYTES: usize = 5 * KIB;
/// How many of a gap's files the JSON lists. Its message has the count.
pub(crate) const GAP_FILES: usize = 100;
pub(crate) const NOTE_BYTES: usize = 2 * KIB;
pub(crate) const LABEL_CHARS: usize = 200;

/// How many background services one user may have.
pub(crate) const SERVICES: usize = 16;
pub(crate) const SERVICE_CONNECTIONS: usize = 256;
pub(crate) const SERVICE_SESSIONS: usize = 64;
pub(crate) const SERVICE_ORDER_BYTES: usize = KIB * KIB;
pub(crate) const SERVICE_REPLY_BYTES: usize = 256 * KIB * KIB;
pub(crate) const SERVICE_LOG_BYTES: u64 = 1 << 20;
/// How long a service or its client waits for what the other should do at once.
pub(crate) const SERVICE_PATIENCE: Duration = Duration::from_secs(10);
/// The same, where the wait holds up something that is short of time.
pub(crate) const SERVICE_LEAST_PATIENCE: Duration = Duration::from_secs(1);
pub(crate) const SERVICE_STOP_TIMEOUT: Duration = Duration::from_secs(30);
/// A named session outlasts its servers by this factor, so that its baseline survives a long pause.
pub(crate) const SESSION_IDLE_FACTOR: u32 = 12;

/// The default timeout of a terminal command, which cannot ask again later and so waits out a cold build.
pub(crate) const COMMAND_TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// The default timeout of a call under `mcp`. Some clients give up after a minute.
pub(crate) const MCP_TIMEOUT: Duration = Duration::from_secs(50);

/// A hook's event holds the tools' results, and with them whole files.
pub(crate) const HOOK_EVENT_BYTES: u64 = 256 << 20;
/// Three of the agents cut a hook's text at about 10,000 bytes.
pub(crate) const HOOK_TEXT_BYTES: usize = 9000;
pub(crate) const HOOK_ERRORS: usize = 20;
/// How long a hook waits for a check: after a tool, the same while the servers are cold, and before the agent stops.
pub(crate) const HOOK_TIMEOUT: Duration = Duration::from_secs(10);
pub(crate) const HOOK_COLD_TIMEOUT: Duration = Duration::from_secs(40);
pub(crate) const HOOK_STOP_TIMEOUT: Duration = Duration::from_secs(150);
/// How much longer it waits for what keeps no deadline.
pub(crate) const HOOK_SLACK: Duration = Duration::from_secs(15);
/// How long `setup` tells an agent to wait for a hook. Ours ends sooner, since an agent takes a late hook for a clean one.
pub(crate) const AGENT_TIMEOUT: Duration = Duration::from_secs(60);
pub(crate) const AGENT_STOP_TIMEOUT: Duration = Duration::from_secs(180);
/// How long the start of a session waits for the list of the project's files.
pub(crate) const SESSION_START: Duration = Duration::from_secs(2);
/// How many problems that are not new a model's text lists. It counts the rest.
pub(crate) const OLD_PROBLEMS: usize = 10;
