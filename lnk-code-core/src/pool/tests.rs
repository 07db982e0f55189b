//! The pool, on a fake tool that works and waits as its test says.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::*;
use crate::base::deadline::Interrupt;
use crate::base::error::Result;
use crate::base::gap::{Gap, GapKind};
use crate::extension::{Check, CheckRequest, Checker, Fault, Job, Need, Reaction, Start, Tool, ToolInfo};
use crate::lsp::Problems;
use crate::sandbox::Usage;
use crate::vfs::Change;
use crate::vfs::tests::Fixture;

const MEMORY: u64 = 1 << 30;
const SHORT: Duration = Duration::from_millis(20);
/// Only a test that fails waits this long.
const LONG: Duration = Duration::from_secs(60);

/// What all runs of the fake share with the test.
#[derive(Default)]
struct Journal {
    starts: AtomicUsize,
    checks: AtomicUsize,
    synced: Mutex<Vec<PathBuf>>,
    /// The next check waits until this is dropped, or the fake is stopped.
    gate: Mutex<Option<Sender<()>>>,
    gate_rx: Mutex<Option<Receiver<()>>>,
}

struct FakeTool {
    journal: Arc<Journal>,
    /// Is told each time that a check begins to wait.
    waiting_tx: Sender<()>,
}

struct Fake {
    journal: Arc<Journal>,
    waiting_tx: Sender<()>,
    silent_since: Mutex<Option<Instant>>,
    /// `Some` once it is stopped, with its fault if it has one.
    exit: Mutex<Option<Option<Fault>>>,
}

impl Tool for FakeTool {
    fn id(&self) -> &str {
        "fake"
    }

    fn language(&self) -> &str {
        "fake"
    }

    fn program_name(&self) -> &str {
        "fake"
    }

    fn check_enabled(&self) -> Result<()> {
        Ok(())
    }

    fn start(&self, start: &Start<'_>) -> Outcome<Arc<dyn Checker>> {
        self.journal.starts.fetch_add(1, Ordering::SeqCst);
        let _ = start.job.files.read_text(&start.root.join("settings"));
        let (journal, waiting_tx) = (self.journal.clone(), self.waiting_tx.clone());
        let fake = Arc::new(Fake { journal, waiting_tx, silent_since: Mutex::default(), exit: Mutex::default() });
        (start.on_spawn)(fake.clone())?;
        Ok(fake)
    }
}

impl Checker for Fake {
    fn info(&self) -> ToolInfo {
        ToolInfo::default()
    }

    fn reaction(&self, change: &Change) -> Reaction {
        if change.path.extension().is_some_and(|it| it == "fk") { Reaction::Sync } else { Reaction::Ignore }
    }

    fn need(&self, _: Instant) -> Need {
        if lock(&self.exit).is_some() { Need::Restart } else { Need::Nothing }
    }

    fn sync(&self, _: Job<'_>, changes: &[Change]) -> Outcome<()> {
        lock(&self.journal.synced).extend(changes.iter().map(|change| change.path.clone()));
        Ok(())
    }

    fn reload(&self, _: Job<'_>) -> Outcome<()> {
        Ok(())
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        self.journal.checks.fetch_add(1, Ordering::SeqCst);
        if let Some(gate) = { lock(&self.journal.gate_rx).take() } {
            *lock(&self.silent_since) = Some(Instant::now());
            let _ = self.waiting_tx.send(());
            job.deadline.receive(&gate, None, String::new)?;
            *lock(&self.silent_since) = None;
        }
        if lock(&self.exit).is_some() {
            return Err(Interrupt::Crashed(Gap::new(GapKind::Retry, "stopped")));
        }
        for file in check.files() {
            check.checked(file, Problems::default());
        }
        Ok(())
    }

    fn activity(&self) -> String {
        "the fake was still working".to_owned()
    }

    fn silent_since(&self) -> Option<Instant> {
        *lock(&self.silent_since)
    }

    fn usage(&self) -> Option<Usage> {
        Some(Usage { memory_bytes: MEMORY, ..Usage::default() })
    }

    fn stop(&self, fault: Option<&str>) {
        let fault = fault.map(|what| Fault { what: what.to_owned(), stderr: String::new(), at: Instant::now() });
        lock(&self.exit).get_or_insert(fault);
        if self.silent_since().is_some() {
            lock(&self.journal.gate).take();
        }
    }

    fn fault(&self) -> Option<Fault> {
        lock(&self.exit).clone().flatten()
    }
}

struct Rig {
    pool: Pool,
    fixture: Fixture,
    journal: Arc<Journal>,
    tool: Arc<dyn Tool>,
    waiting_rx: Receiver<()>,
}

impl Rig {
    fn new(options: PoolOptions) -> Rig {
        let (journal, (waiting_tx, waiting_rx)) = (Arc::<Journal>::default(), unbounded());
        let tool = Arc::new(FakeTool { journal: journal.clone(), waiting_tx });
        Rig { pool: Pool::new(options, 1), fixture: Fixture::new("touch settings"), journal, tool, waiting_rx }
    }

    /// Whether the project was checked in time.
    fn check(&self, project: &str, timeout: Duration) -> bool {
        let deadline = Deadline::new(timeout, None, None);
        let project = Project { tool: self.tool.clone(), root: self.fixture.path(project).into() };
        let request = CheckRequest { files: vec![Path::new("a.fk").to_owned()], ..CheckRequest::default() };
        let lease = self.pool.lease(&self.fixture.vfs, &project, &deadline);
        lease.is_ok_and(|lease| lease.check(request, &deadline).outcome.is_ok())
    }

    /// Makes the next check wait.
    fn close_gate(&self) {
        let (gate, gate_rx) = bounded(0);
        *lock(&self.journal.gate) = Some(gate);
        *lock(&self.journal.gate_rx) = Some(gate_rx);
    }

    fn open_gate(&self) {
        lock(&self.journal.gate).take();
    }

    /// Leaves a check of this project running, with nobody waiting for it.
    fn abandon_a_check(&self, project: &str) {
        self.close_gate();
        while self.waiting_rx.try_recv().is_err() {
            assert!(!self.check(project, SHORT));
        }
    }

    fn starts(&self) -> usize {
        self.journal.starts.load(Ordering::SeqCst)
    }
}

#[test]
fn a_flood_of_changes_that_a_tool_ignores_does_not_restart_it() {
    let rig = Rig::new(PoolOptions::default());
    assert!(rig.check("", LONG));
    let flood = limits::PENDING_CHANGES + 1;
    rig.fixture.run(&format!("mkdir dist; cd dist; seq {flood} | xargs touch; touch ../a.fk"));
    assert!(rig.check("", LONG));
    assert_eq!((rig.starts(), &*lock(&rig.journal.synced)), (1, &vec![rig.fixture.path("a.fk")]));
}

#[test]
fn a_change_to_a_file_that_was_read_at_the_start_restarts_the_tool() {
    let rig = Rig::new(PoolOptions::default());
    assert!(rig.check("", LONG));
    rig.fixture.run("echo strict > settings");
    assert!(rig.check("", LONG) && rig.check("", LONG));
    assert_eq!(rig.starts(), 2);
}

#[test]
fn tools_stay_for_as_long_as_their_memory_fits() {
    for (budget, starts) in [(50 * MEMORY, 50), (49 * MEMORY, 100)] {
        let rig = Rig::new(PoolOptions { memory_budget: Some(budget), ..PoolOptions::default() });
        for project in (0..50).chain(0..50) {
            assert!(rig.check(&format!("p{project}"), LONG));
        }
        assert_eq!(rig.starts(), starts);
    }
}

#[test]
fn a_check_outlives_its_caller_and_is_joined_by_the_next() {
    let rig = Rig::new(PoolOptions::default());
    rig.abandon_a_check("");
    assert!(!rig.check("", SHORT));
    assert_eq!(rig.journal.checks.load(Ordering::SeqCst), 1);
    rig.open_gate();
    assert!(rig.check("", LONG));
    assert_eq!(rig.starts(), 1);
}

#[test]
fn a_tool_with_a_job_is_never_evicted() {
    let rig = Rig::new(PoolOptions { max_servers: Some(1), ..PoolOptions::default() });
    rig.abandon_a_check("first");
    assert!(!rig.check("second", SHORT));
    assert_eq!(rig.starts(), 1);
    rig.open_gate();
    assert!(rig.check("second", LONG));
}

#[test]
fn a_short_deadline_never_stops_a_tool_that_a_patient_caller_waits_for() {
    let rig = Rig::new(PoolOptions { hang_timeout: Duration::ZERO, ..PoolOptions::default() });
    rig.close_gate();
    std::thread::scope(|scope| {
        let patient = scope.spawn(|| rig.check("", LONG));
        rig.waiting_rx.recv_timeout(LONG).unwrap();
        // Long enough for the watchdog to have several turns.
        assert!(!rig.check("", SHORT) && !rig.check("", Duration::from_millis(1600)));
        rig.open_gate();
        assert!(patient.join().unwrap());
    });
    assert_eq!(rig.starts(), 1);
}

#[test]
fn a_hung_tool_is_replaced_once_its_callers_have_left() {
    let rig = Rig::new(PoolOptions { hang_timeout: Duration::ZERO, ..PoolOptions::default() });
    rig.abandon_a_check("");
    let deadline = Instant::now() + LONG;
    while !rig.check("", SHORT) {
        assert!(Instant::now() < deadline);
    }
    assert_eq!(rig.starts(), 2);
}
