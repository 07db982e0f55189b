//! `setup`: changes the agents' settings, and says what it changed and what is left for the user to do.

use std::process::ExitCode;

use crate::agents::Agent;
use crate::args::Setup;
use crate::base::{Exit, Failure, NAME, escape, output};
use crate::setup::{self, Change, Edit, Goal, Locations, Program};

pub(super) fn run(args: &Setup) -> Result<ExitCode, Failure> {
    let locations = Locations::new(args.project)?;
    let agents = chosen_agents(args, &locations)?;
    let program = if args.remove { None } else { Some(install_program(args, &locations)?) };
    let goal = match &program {
        Some(program) => Goal::Registered { program: &program.command, stop_only: args.stop_only },
        None => Goal::Removed,
    };

    let (mut has_changes, mut has_failures) = (false, false);
    for agent in agents {
        let mut lines = String::new();
        let mut is_changed = false;
        for mut change in setup::plan(agent, &locations, goal) {
            if !args.dry_run
                && let Err(failure) = setup::apply(&change, &locations)
            {
                change.edit = Err(failure);
            }
            is_changed |= matches!(change.edit, Ok(Edit::Write(_) | Edit::Delete));
            has_failures |= change.edit.is_err();
            if let Some(outcome) = describe(&change, args) {
                lines += &format!("  {}: {outcome}\n", escape::path(&change.path));
            }
        }
        if let Some(step) = setup::next_step(agent, &locations).filter(|_| is_changed && !args.remove) {
            lines += &format!("  {step}\n");
        }
        if !lines.is_empty() {
            output::print(&format!("{}\n{lines}", agent.title()))?;
        }
        has_changes |= is_changed;
    }
    if args.remove && !args.dry_run {
        Program::remove_unused_copy(&locations)?;
    }

    output::print(&match (has_changes, args.dry_run, args.remove) {
        (false, ..) => "Nothing was changed.\n".to_owned(),
        (true, true, _) => "Nothing was changed, since this is a dry run.\n".to_owned(),
        (true, false, true) => "Restart any agent that is running.\n".to_owned(),
        (true, false, false) => {
            format!("Restart any agent that is running. `{NAME} doctor` in a project says what can be checked there.\n")
        }
    })?;
    Ok(if has_failures { Exit::Failed } else { Exit::Clean }.into())
}

fn chosen_agents(args: &Setup, locations: &Locations) -> Result<Vec<Agent>, Failure> {
    if !args.agents.is_empty() {
        return Ok(args.agents.clone());
    }
    let agents: Vec<Agent> =
        Agent::ALL.into_iter().filter(|&agent| args.remove || locations.is_installed(agent)).collect();
    if agents.is_empty() {
        let names = Agent::all_names();
        return Err(Failure::new(format!("no agent was found. Name one, as in `{NAME} setup claude`: {names}")));
    }
    Ok(agents)
}

fn install_program(args: &Setup, locations: &Locations) -> Result<Program, Failure> {
    let program = Program::choose(locations)?;
    if !args.dry_run {
        program.install()?;
    }
    let mut line = format!("Agents will run {}", escape::path(&program.command));
    if program.is_copy() {
        line += ", a copy, since this program's own folder may not last. Run `setup` again to update it";
    }
    if args.project && program.command != NAME {
        line += &format!(". That path is yours alone: to share these files, put {NAME} on PATH first");
    }
    output::print(&format!("{line}.\n"))?;
    Ok(program)
}

/// `None` if there is nothing to say.
fn describe(change: &Change, args: &Setup) -> Option<String> {
    let verb = match (&change.edit, args.remove, args.dry_run) {
        (Err(failure), ..) => return Some(format!("left alone, as {}.", escape::line(&failure.message))),
        (Ok(Edit::Keep), true, _) => return None,
        (Ok(Edit::Keep), false, _) => return Some("up to date".to_owned()),
        (Ok(Edit::Write(_)), false, false) => "set up",
        (Ok(Edit::Write(_)), false, true) => "would set up",
        (Ok(_), _, false) => "removed",
        (Ok(_), _, true) => "would remove",
    };
    Some(format!("{verb} {}", change.subject))
}
