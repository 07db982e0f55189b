//! Deaths at random moments: of a server or one of its children, of the tool itself, and of the service or a client.

use std::collections::BTreeMap;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use fastrand::Rng;
use lnk_testkit::{McpClient, Project, Server};
use nix::sys::signal::{SigHandler, Signal, kill, signal};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use crate::processes::{descendants, name};
use crate::rig::{Rig, edit};

/// What stands between the tool and a server.
const PLUMBING: [&str; 3] = ["lnk-link-code", "lnk-reaper", "bwrap"];
const TIME_TO_GO: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(2);

fn pid(id: u32) -> Pid {
    Pid::from_raw(id.cast_signed())
}

/// Whether the answer was right. One that is wrong and says that it is complete is an error.
fn ask(client: &McpClient, project: &Project) -> Result<Result<(), String>> {
    let answer = match client.errors(None) {
        Ok(answer) => answer,
        Err(refusal) => return Ok(Err(refusal.to_string())),
    };
    let truth = project.errors(None);
    ensure!(!answer.complete || answer.places == truth, "the errors are {truth:?}, but it said:\n{}", answer.text);
    Ok(if answer.complete { Ok(()) } else { Err(answer.text) })
}

fn time_a_right_answer(client: &McpClient, project: &Project) -> Result<Duration> {
    let began = Instant::now();
    ask(client, project)?.map_err(|text| anyhow!("with nothing killed: {text}"))?;
    Ok(began.elapsed())
}

/// Kills one process of the server's, and gives its name once it is gone.
fn kill_one(tool: u32, random: &mut Rng) -> Option<String> {
    let named = descendants(tool).into_iter().filter_map(|id| Some((id, name(id)?)));
    let (victim, its_name) =
        random.choice(named.filter(|(_, name)| !PLUMBING.contains(&&**name)).collect::<Vec<_>>())?;
    kill(pid(victim), Signal::SIGKILL).ok()?;
    while name(victim).is_some() {
        sleep(GLANCE);
    }
    Some(its_name)
}

/// Each death may cost one call, which must say so.
pub(crate) fn of_the_server(server: Server, count: usize, seed: u64) -> Result<String> {
    let rig = Rig::new(server)?;
    let (mut project, mut random) = (rig.generate(6)?, Rng::with_seed(seed));
    let client = McpClient::spawn(&mut rig.serve(&[]))?;
    let cold = time_a_right_answer(&client, &project)?;
    let (mut victims, mut met) = (BTreeMap::<String, usize>::new(), 0);
    while victims.values().sum::<usize>() < count {
        edit(&mut project, random.u64(..))?;
        let mut span = time_a_right_answer(&client, &project)?;
        // Now and then all of it is killed first, uncounted, so that the moment falls in a start.
        let is_after_another = random.u8(..5) == 0;
        if is_after_another {
            while kill_one(client.id(), &mut random).is_some() {}
            span = cold;
        }
        edit(&mut project, random.u64(..))?;
        let (victim, first) = thread::scope(|scope| {
            let call = scope.spawn(|| ask(&client, &project));
            sleep(span.mul_f64(random.f64() * 1.2));
            (kill_one(client.id(), &mut random), call.join())
        });
        let blame = |error: anyhow::Error| error.context(format!("after a kill of {victim:?}"));
        let mut failures = Vec::from_iter(first.map_err(|_| anyhow!("a thread panicked"))?.map_err(blame)?.err());
        while let Err(text) = ask(&client, &project).map_err(blame)? {
            failures.push(text);
            let deaths = usize::from(victim.is_some()) + usize::from(is_after_another);
            ensure!(failures.len() <= deaths, "a kill of {victim:?} cost these calls:\n{}", failures.join("\n"));
        }
        met += usize::from(victim.is_some() && !failures.is_empty());
        victim.into_iter().for_each(|victim| *victims.entry(victim).or_default() += 1);
    }
    Ok(format!("{count} kills {victims:?}: 0 wrong; {met} cost a call that said so, and the next call was right"))
}

pub(crate) fn of_the_tool(server: Server, count: usize, seed: u64) -> Result<String> {
    // Whatever is orphaned then stays below this process, where it can be found.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true)?;
    // SAFETY: the default action runs no code of ours. A shell's `&` has it ignored, which the tool would inherit.
    unsafe { signal(Signal::SIGINT, SigHandler::SigDfl) }?;
    let rig = Rig::new(server)?;
    let (mut project, mut random) = (rig.generate(6)?, Rng::with_seed(seed));
    let span = time_a_right_answer(&McpClient::spawn(&mut rig.serve(&[]))?, &project)?;
    let (mut slowest, mut with_servers) = (Duration::ZERO, 0);
    for _ in 0..count {
        edit(&mut project, random.u64(..))?;
        let client = McpClient::spawn(&mut if random.bool() { rig.serve(&[]) } else { rig.mcp() })?;
        let signal = [Signal::SIGKILL, Signal::SIGKILL, Signal::SIGTERM, Signal::SIGINT][random.usize(..4)];
        let left = thread::scope(|scope| {
            scope.spawn(|| client.errors(None));
            sleep(span.mul_f64(random.f64() * 1.2));
            with_servers += usize::from(!descendants(client.id()).is_empty());
            kill(pid(client.id()), signal)?;
            let (killed, living) = (Instant::now(), || descendants(std::process::id()).into_iter().filter_map(name));
            // A walk can miss the tool's children as they pass to this process, so it counts once the tool is dead.
            while (name(client.id()).is_some() || living().next().is_some()) && killed.elapsed() < TIME_TO_GO {
                sleep(GLANCE);
            }
            slowest = slowest.max(killed.elapsed());
            anyhow::Ok(living().collect::<Vec<_>>())
        })?;
        if !left.is_empty() {
            bail!("{left:?} outlived the tool by {TIME_TO_GO:?} after {signal}");
        }
        drop(client);
        while waitpid(None, None).is_ok() {}
    }
    Ok(format!("{count} kills, {with_servers} with a server running: 0 processes left; the slowest took {slowest:.0?}"))
}

/// One client's call must be right whatever happens to the service, or to another client.
pub(crate) fn of_the_service(server: Server, count: usize, seed: u64) -> Result<String> {
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true)?;
    let rig = Rig::new(server)?;
    let (mut project, mut random) = (rig.generate(6)?, Rng::with_seed(seed));
    let mut services = 0;
    for _ in 0..count {
        let (client, other) = (McpClient::spawn(&mut rig.client()?)?, McpClient::spawn(&mut rig.client()?)?);
        time_a_right_answer(&client, &project)?;
        edit(&mut project, random.u64(..))?;
        let span = time_a_right_answer(&client, &project)?;
        let service = rig.service_id()?.ok_or_else(|| anyhow!("no service was started"))?;
        let victim = if random.bool() { service } else { other.id() };
        services += usize::from(victim == service);
        edit(&mut project, random.u64(..))?;
        thread::scope(|scope| {
            scope.spawn(|| other.errors(None));
            let call = scope.spawn(|| ask(&client, &project));
            sleep(span.mul_f64(random.f64() * 1.2));
            kill(pid(victim), Signal::SIGKILL)?;
            call.join()
                .map_err(|_| anyhow!("a thread panicked"))??
                .map_err(|text| anyhow!("a kill cost a call: {text}"))
        })?;
    }
    rig.service(&["stop"])?;
    let (stopped, living) = (Instant::now(), || descendants(std::process::id()).into_iter().filter_map(name));
    while living().next().is_some() && stopped.elapsed() < TIME_TO_GO {
        sleep(GLANCE);
    }
    let left: Vec<String> = living().collect();
    ensure!(left.is_empty(), "{left:?} outlived `service stop` by {TIME_TO_GO:?}");
    Ok(format!("{count} kills, {services} of them of the service: every answer right, and 0 processes left"))
}
