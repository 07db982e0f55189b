//! rust-analyzer. Diagnostics are `cargo check`'s, from a run that we start and see to its end.

mod cargo_run;
mod conditional;
mod crates;
mod freshness;
mod health;
mod reach;
mod standard_library;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use serde_json::{Value, json};

use self::cargo_run::Ending;
use self::freshness::Freshness;
use self::health::Ailments;
use self::reach::Reach;
use self::standard_library::Links;
use super::{Check, Cover, Dialect, Known, Reaction, Start, is_source, quiet, tell};
use crate::answer::Gap;
use crate::call::{Outcome, Stop, unless_refused};
use crate::files::{Change, ChangeKind};
use crate::language::file_name;
use crate::lsp::types::{document, merge};
use crate::position::Breaks;
use crate::server::{Handshake, Link, Server, Status};
use crate::sync::lock;

const SECTION: &str = "rust-analyzer";
const IN_NO_CRATE: &str = "no `mod` of any crate names it with the features and cfgs in force";
const MANIFESTS: &[&str] =
    &["Cargo.toml", "Cargo.lock", "build.rs", "rust-toolchain", "rust-toolchain.toml", "rust-analyzer.toml"];

pub(super) const KNOWN: Known = Known {
    programs: &["rust-analyzer"],
    own_name: "rust-analyzer",
    fits: |identity| identity.offers("/experimental/openCargoToml"),
    create,
    breaks: Breaks::LineFeed,
    counts_bom: true,
    needs_open: false,
    misreads_files: true,
    symbol_cap: 128,
    ..quiet::KNOWN
};

struct RustAnalyzer {
    /// The user's settings, with ours merged over them.
    options: Value,
    freshness: Mutex<Freshness>,
    /// False once the sandbox has refused to run the shell that reports cargo's exit.
    has_shell: AtomicBool,
    /// Set once links to the standard library were asked for.
    std_links: OnceLock<Option<Links>>,
    /// True once the server has been told to load it through them, if there are any.
    has_tried_std_links: AtomicBool,
    /// Held from making the options to sending them, so that older ones never replace newer ones.
    configuring: Mutex<()>,
}

fn create(start: &Start<'_>) -> (Box<dyn Dialect>, Handshake) {
    // Its default cfgs include `miri`, which cargo's do not. Priming would only delay the first answer.
    let mut options = json!({"cargo": {"cfgs": ["debug_assertions"]}, "cachePriming": {"enable": false}});
    // A configuration reply replaces all options, so the sandbox's must be in it too.
    for layer in
        [start.spec.settings.get(SECTION), Some(start.options)].into_iter().flatten().filter(|layer| layer.is_object())
    {
        merge(&mut options, layer);
    }
    let required = json!({
        // A cancelled run ends exactly like a finished one, so only runs that we start may exist.
        "checkOnSave": false,
        // With several workers, a publish that clears a file can overtake the one that fills it.
        "numThreads": 1,
        "check": {"workspace": true},
        "files": {"watcher": "client"},
    });
    merge(&mut options, &required);
    let freshness = Mutex::new(Freshness::at_start(start));
    let (std_links, has_tried_std_links, configuring) = Default::default();
    let dialect =
        RustAnalyzer { options, freshness, has_shell: true.into(), std_links, has_tried_std_links, configuring };
    let options = dialect.options();
    (Box::new(dialect), Handshake { settings: json!({SECTION: options}), options, ..Handshake::default() })
}

impl Dialect for RustAnalyzer {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        let matters = is_source(server, change) || is_manifest(change) || lock(&self.freshness).would_miss(change);
        if matters { Reaction::Tell } else { Reaction::Ignore }
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        // Watched events are read in the background, and documents at once.
        for change in changes.iter().filter(|change| is_source(link.server, change)) {
            if change.kind == ChangeKind::Deleted {
                link.erase(&change.path);
            } else if !link.server.is_open(&change.path)
                && let Ok(_open) = link.open(&change.path)
            {
                link.save(&change.path, "");
            }
        }
        tell(link, changes);
        if lock(&self.freshness).take_in(&link.server.folder, changes) {
            self.reconfigure(link)?;
        }
        if changes.iter().any(is_manifest) { self.reload(link) } else { Ok(()) }
    }

    fn reload(&self, link: Link<'_>) -> Outcome<()> {
        link.request("rust-analyzer/reloadWorkspace", Value::Null).map(drop)
    }

    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()> {
        loop {
            check.go_on()?;
            let ailments = self.settle(link)?;
            if ailments.has_no_workspace() {
                ailments.gap(link.server).into_iter().for_each(|gap| check.fail(gap));
                return Ok(());
            }
            let has_shell = self.has_shell.load(Ordering::SeqCst);
            let since = link.look(|state| state.tick)?;
            link.notify("rust-analyzer/runFlycheck", json!({"textDocument": null}));
            // The server has nothing to do while cargo runs.
            let reach = Reach::ask(link, check.files)?;
            let ending = cargo_run::wait(link, since, has_shell)?;
            lock(&self.freshness).note_run();
            // A run's end is sent before its last publishes. This request queues behind them on the one worker.
            link.request("rust-analyzer/analyzerStatus", json!({}))?;
            if link.look(|state| state.unsettled > since)? {
                // A reload wipes what was published.
                continue;
            }
            let ailments = self.settle(link)?;
            if has_shell && ending == Ending::NeverBegan {
                self.has_shell.store(false, Ordering::SeqCst);
                self.reconfigure(link)?;
                continue;
            }
            let is_in_doubt = reach.judge(link, check, &ending)?;
            match (ailments.gap(link.server), ending) {
                (_, Ending::Exited { stderr, .. }) if is_in_doubt => {
                    check
                        .fail(Gap::new("cargo check did not reach every target: mend what cargo says").quoting(stderr));
                }
                (Some(gap), _) => check.fail(gap),
                (None, Ending::Unknown) if has_shell => {
                    check.fail(Gap::new("cargo check was cut short: ask again"));
                }
                // With no shell to report its exit, a cargo that was killed looks like one that finished.
                (None, _) => lock(check.report).is_assumed = !has_shell,
            }
            return Ok(());
        }
    }

    fn ready(&self, link: Link<'_>) -> Outcome<Vec<Gap>> {
        let mut ailments = self.settle(link)?;
        if ailments.has_half_of_std() && !self.has_tried_std_links.load(Ordering::SeqCst) {
            let links = Links::make(link)?;
            if self.std_links.get_or_init(|| links).is_some() {
                self.reconfigure(link)?;
                self.reload(link)?;
            }
            self.has_tried_std_links.store(true, Ordering::SeqCst);
            ailments = self.settle(link)?;
        }
        Ok(ailments.gap(link.server).into_iter().collect())
    }

    fn blind_spot(&self, link: Link<'_>) -> Outcome<Option<Gap>> {
        link.look(|state| Ailments::of(state.status.as_ref()?).std_gap())
    }

    fn cover(&self, link: Link<'_>, file: &Path) -> Outcome<Cover> {
        let manifest =
            unless_refused(link.request("experimental/openCargoToml", json!({"textDocument": document(file)})))?;
        Ok(if manifest.is_some_and(|manifest| !manifest.is_null()) { Cover::Yes } else { Cover::No(IN_NO_CRATE) })
    }

    fn vouch(&self, link: Link<'_>, since: u64) -> Outcome<()> {
        link.barrier()?;
        if link.look(|state| state.unsettled > since)? { Err(Stop::Overtaken) } else { Ok(()) }
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.std_links.get()?.as_ref()?.real_path(path)
    }

    fn symbol_query(&self, name: &str) -> String {
        format!("{name}#")
    }
}

impl RustAnalyzer {
    fn options(&self) -> Value {
        let mut options = self.options.clone();
        let has_shell = self.has_shell.load(Ordering::SeqCst);
        cargo_run::configure(&mut options, lock(&self.freshness).arguments(), has_shell);
        Links::configure(self.std_links.get().and_then(Option::as_ref), &mut options);
        options
    }

    fn reconfigure(&self, link: Link<'_>) -> Outcome<()> {
        let _configuring = lock(&self.configuring);
        let mut settings = link.server.state().settings.clone();
        merge(&mut settings, &json!({SECTION: self.options()}));
        link.reconfigure(settings)
    }

    /// Waits until it has loaded all that it was told.
    fn settle(&self, link: Link<'_>) -> Outcome<Ailments> {
        link.barrier()?;
        let status: Status = link.wait_until(|state| state.status.clone().filter(|status| status.is_quiescent))?;
        let ailments = Ailments::of(&status);
        if ailments.gap(link.server).is_some() {
            link.server.state().note_load_failure();
        }
        Ok(ailments)
    }
}

fn is_manifest(change: &Change) -> bool {
    MANIFESTS.contains(&file_name(&change.path))
        || change.path.parent().is_some_and(|folder| folder.ends_with(".cargo"))
}
