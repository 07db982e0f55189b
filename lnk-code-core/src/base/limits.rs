//! Every bound of the core, in one place. docs/limits.md says what happens past each.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

// Calls.
pub(crate) const DEFAULT_DEADLINE: Duration = Duration::from_secs(50);
pub(crate) const LONGEST_DEADLINE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
pub(crate) const PAGE_ITEMS: usize = 200;
pub(crate) const GAPS: usize = 200;
/// How many files a gap or a note names in its sentence.
pub(crate) const NAMED_FILES: usize = 3;
/// How many lines, or ranges of them, a message lists.
pub(crate) const NAMED_LINES: usize = 12;
pub(crate) const LINE_CHARS: usize = 200;
pub(crate) const MESSAGE_CHARS: usize = 2000;
pub(crate) const HOVER_CHARS: usize = 20_000;
pub(crate) const NAME_CHARS: usize = 1000;
pub(crate) const CONTEXT_LINES: usize = 20;
pub(crate) const CALLER_DEPTH: usize = 10;
pub(crate) const CALLERS: usize = 2000;
pub(crate) const NEAR_NAMES: usize = 10;
/// How many of the symbols that share a name are listed.
pub(crate) const CANDIDATES: usize = 50;
/// How many uses of a name that the project does not declare are looked up, to see whether all mean one symbol.
pub(crate) const LOOKED_UP_USES: usize = 500;
/// How long an answer about one file waits for the check of the files that use it.
pub(crate) const DEPENDENTS_WAIT: Duration = Duration::from_secs(5);
/// With more edited names than this, the whole project is taken to use them.
pub(crate) const EDITED_NAMES: usize = 16;
/// How many of the files that a server's search passes over are opened, to ask about each mention in them.
pub(crate) const PROBED_FILES: usize = 200;
/// How many other projects' servers one search for uses may ask.
pub(crate) const OTHER_PROJECTS: usize = 8;
/// How often a call starts over because the files that it was reading changed under it.
pub(crate) const ATTEMPTS: usize = 5;
/// How long a call may take, past its deadline, to see whether those files changed.
pub(crate) const RECHECK: Duration = Duration::from_secs(2);

// Files.
pub(crate) const PATH_BYTES: usize = 4 * KIB;
pub(crate) const FILE_BYTES: usize = 16 * MIB;
pub(crate) const TRACKED_ENTRIES: usize = 1_000_000;
/// A server that has more changes to take in than this is started afresh.
pub(crate) const PENDING_CHANGES: usize = 10_000;
/// The same for files that git ignores, and for how many deleted files are remembered.
pub(crate) const PENDING_IGNORED_CHANGES: usize = 200_000;
/// How many of the latest changes are listed. To catch up with more, a word search visits every file's entry.
pub(crate) const RECENT_CHANGES: usize = 1024;
/// The source text that one call keeps at hand.
pub(crate) const HELD_SOURCE_BYTES: usize = 64 * MIB;
/// The source text that is kept between calls.
pub(crate) const CACHED_SOURCE_BYTES: usize = 8 * MIB;
/// How many files, and bytes of them, a baseline keeps a copy of.
pub(crate) const BASELINE_FILES: usize = 20_000;
pub(crate) const BASELINE_BYTES: u64 = 128 * MIB as u64;
/// Stored sessions are removed when they have had no edit for this long, or together pass this size.
pub(crate) const SESSION_AGE: Duration = Duration::from_secs(7 * 24 * 3600);
pub(crate) const SESSIONS_BYTES: u64 = 1024 * MIB as u64;
/// How often one error may keep an agent from stopping.
pub(crate) const STOPS_PER_ERROR: usize = 2;
/// A second wait for one check is shorter than the first by this factor.
pub(crate) const LATE_RESULT_SHARE: u32 = 5;

// Other trees than the disk's.
/// How much a view may copy.
pub(crate) const VIEW_BYTES: u64 = 2048 * MIB as u64;
/// A larger file that is not text is linked into a view. A baseline keeps no larger file that is not source.
pub(crate) const SMALL_FILE_BYTES: u64 = MIB as u64;
/// How many revisions' results are kept.
pub(crate) const CACHED_REVISIONS: usize = 4;
/// How many files of an earlier tree are checked one by one, because a check of their folder leaves them out.
pub(crate) const EARLIER_NAMED_FILES: usize = 20;
/// How far from a problem a line that is not blank is looked for.
pub(crate) const NEIGHBOUR_LINES: usize = 8;

// Servers.
/// How many may run at once, however little memory they take.
pub(crate) const SERVERS: usize = 256;
/// The file descriptors that are set aside for each server, and for all else.
pub(crate) const DESCRIPTORS_PER_SERVER: usize = 8;
pub(crate) const OTHER_DESCRIPTORS: usize = 16;
/// What a server is taken to need while it starts, or where its memory cannot be measured.
pub(crate) const ASSUMED_SERVER_BYTES: u64 = 256 * MIB as u64;
/// What all servers together may take where the machine's memory is not known.
pub(crate) const ASSUMED_MEMORY_BUDGET: u64 = 16 * ASSUMED_SERVER_BYTES;
/// How long a server may owe an answer, say nothing and use no processor, before it counts as hung.
pub(crate) const HANG: Duration = Duration::from_secs(20);
pub(crate) const SHORTEST_HANG: Duration = Duration::from_millis(500);
pub(crate) const SERVERS_PER_CALL: usize = 4;
pub(crate) const IDLE: Duration = Duration::from_secs(10 * 60);
/// How long a start or a check may go on with no call waiting for it, and a server that seems busy may stay silent.
pub(crate) const ORPHANED_WORK: Duration = Duration::from_secs(10 * 60);
pub(crate) const CRASHES_BEFORE_BACKOFF: u32 = 3;
pub(crate) const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
pub(crate) const OPEN_DOCUMENTS: usize = 128;
/// How many files one search may keep open because no project of the server includes them.
pub(crate) const HELD_DOCUMENTS: usize = 2000;
pub(crate) const CACHED_OUTLINES: usize = 512;

// Commands.
/// How long a command that only asks about the set-up may take.
pub(crate) const QUICK_COMMAND: Duration = Duration::from_secs(60);
/// How many paths one command line holds.
pub(crate) const FILES_PER_COMMAND: usize = 400;
/// How many commands one tool runs side by side, if there are as many cores.
pub(crate) const COMMANDS_AT_ONCE: usize = 8;
/// A build's list of its commands, which may be far larger than any source file.
pub(crate) const DATABASE_BYTES: u64 = 512 * MIB as u64;
/// For each of its two streams.
pub(crate) const COMMAND_OUTPUT_BYTES: usize = 64 * MIB;

// What a server sends, and leaves unread.
pub(crate) const HEADER_BYTES: usize = 64 * KIB;
pub(crate) const FRAME_BYTES: usize = 64 * MIB;
/// The memory that one message may take once it is read.
pub(crate) const MESSAGE_MEMORY: usize = 512 * MIB;
pub(crate) const SETTINGS_PER_REQUEST: usize = 256;
pub(crate) const DIAGNOSTICS_PER_FILE: usize = 20_000;
pub(crate) const PUBLISHED_BYTES: usize = 128 * MIB;
pub(crate) const DIAGNOSTIC_DATA_BYTES: usize = 4 * KIB;
pub(crate) const WORK_TITLE_BYTES: usize = 100;
pub(crate) const PROGRESS_TOKENS: usize = 256;
pub(crate) const STATUS_CHARS: usize = 64 * KIB;
pub(crate) const NOTICES: usize = 64;
pub(crate) const WATCHED_FOLDERS: usize = 64;
pub(crate) const WATCHED_PATTERNS: usize = 256;
pub(crate) const STDERR_BYTES: usize = 4 * KIB;
pub(crate) const UNSENT_BYTES: usize = 256 * MIB;
