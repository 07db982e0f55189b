//! All of one user's services: showing them, stopping them, and bounding their number and their memory.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use super::connection::{Connection, Wait, unexpected_reply};
use super::folder::Folder;
use super::messages::{Order, Reply, Status};
use crate::base::limits;

pub(crate) struct Fleet(Folder);

/// A service that something listens for.
pub(crate) struct Member {
    pub(crate) name: String,
    /// An error if it is in another sandbox, or does not answer.
    pub(crate) status: io::Result<Status>,
}

impl Fleet {
    /// Fails with `NotFound` if the user has never had a service.
    pub(crate) fn open() -> io::Result<Fleet> {
        Folder::open().map(Fleet)
    }

    /// Those of one project, or all.
    pub(crate) fn members(&self, project: Option<&Path>) -> io::Result<Vec<Member>> {
        let mut members = Vec::new();
        for name in self.0.names()? {
            let Some(status) = self.status(&name, limits::SERVICE_PATIENCE).transpose() else { continue };
            if project.is_none_or(|project| status.as_ref().is_ok_and(|it| it.project == project.to_string_lossy())) {
                members.push(Member { name, status });
            }
        }
        members.sort_by_key(|member| member.status.as_ref().ok().map(|status| (status.project.clone(), status.pid)));
        Ok(members)
    }

    /// Returns when it has ended, with its servers.
    pub(crate) fn stop(&self, name: &str) -> io::Result<()> {
        match self.ask(name, &Order::Stop, &Wait::new(limits::SERVICE_STOP_TIMEOUT, None))? {
            None => Ok(()),
            Some(_) => Err(unexpected_reply()),
        }
    }

    /// Before one more starts: if there are too many, stops the one that has been idle longest and has no session.
    pub(super) fn make_room(&self) -> io::Result<()> {
        if self.0.names()?.len() < limits::SERVICES {
            return Ok(());
        }
        let members = self.members(None)?;
        if members.len() < limits::SERVICES {
            return Ok(());
        }
        let idle_time = |member: &Member| member.status.as_ref().ok().filter(|it| it.sessions == 0)?.idle_seconds;
        let idle = members.iter().filter_map(|member| Some((idle_time(member)?, &member.name)));
        match idle.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, name)) => self.stop(name),
            None => Err(io::Error::other(format!("{} services are in use already", members.len()))),
        }
    }

    /// Retires idle servers, whichever service has them, until all together fit.
    pub(super) fn keep_to_budget(&self, budget: u64) {
        let mut servers = Vec::new();
        for name in self.0.names().unwrap_or_default() {
            let Ok(Some(status)) = self.status(&name, limits::SERVICE_LEAST_PATIENCE) else { continue };
            for server in status.servers {
                servers.push(Server { owner: name.clone(), bytes: server.memory_bytes, idle: server.idle_seconds });
            }
        }
        for server in over_budget(servers, budget) {
            let _ = self.ask(&server.owner, &Order::Retire, &Wait::brief());
        }
    }

    fn status(&self, name: &str, timeout: Duration) -> io::Result<Option<Status>> {
        match self.ask(name, &Order::Status, &Wait::new(timeout, None))? {
            None => Ok(None),
            Some(Reply::Status(status)) => Ok(Some(status)),
            Some(_) => Err(unexpected_reply()),
        }
    }

    /// `None` if the service is not running, or ends before it replies.
    fn ask(&self, name: &str, order: &Order, wait: &Wait) -> io::Result<Option<Reply>> {
        let exchange = |mut connection: Connection| {
            connection.send(order)?;
            connection.receive_reply(wait)
        };
        let ended = [ErrorKind::UnexpectedEof, ErrorKind::ConnectionReset, ErrorKind::BrokenPipe];
        match self.0.connect(name, wait).and_then(|connection| connection.map(exchange).transpose()) {
            Err(error) if ended.contains(&error.kind()) => Ok(None),
            other => other,
        }
    }
}

struct Server {
    owner: String,
    bytes: u64,
    /// In seconds. `None` while it is in use.
    idle: Option<f64>,
}

/// The idle servers that must go, the least recently used first. The latest stays, or it would never be warm.
fn over_budget(mut servers: Vec<Server>, budget: u64) -> Vec<Server> {
    let mut total = servers.iter().fold(0, |total: u64, server| total.saturating_add(server.bytes));
    servers.sort_by(|a, b| b.idle.unwrap_or(-1.0).total_cmp(&a.idle.unwrap_or(-1.0)));
    servers.pop();
    let mut retired = Vec::new();
    for server in servers {
        if total <= budget || server.idle.is_none() {
            break;
        }
        total = total.saturating_sub(server.bytes);
        retired.push(server);
    }
    retired
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_go_first_and_neither_a_busy_one_nor_the_latest() {
        let retired = |idle: &[(&str, Option<f64>)], budget| {
            let servers =
                idle.iter().map(|(owner, idle)| Server { owner: (*owner).to_owned(), bytes: 10, idle: *idle });
            over_budget(servers.collect(), budget).into_iter().map(|server| server.owner).collect::<Vec<_>>()
        };
        let idle = [("middle", Some(5.0)), ("latest", Some(1.0)), ("oldest", Some(9.0))];
        assert_eq!(retired(&idle, 30), [""; 0]);
        assert_eq!(retired(&idle, 29), ["oldest"]);
        assert_eq!(retired(&idle, 0), ["oldest", "middle"]);
        assert_eq!(retired(&[("busy", None), ("idle", Some(0.0)), ("busy too", None)], 0), ["idle"]);
    }
}
