//! The proxy that installers and harnesses are told to use. It notes every host that they ask for.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use hyper::{Method, StatusCode};
use hyper_util::rt::TokioIo;
use lnk_testkit::{lock, one_line};
use tokio_rustls::TlsAcceptor;

use super::http::{self, Request, Response, Server};
use super::upstream::{self, ANTHROPIC, OPENAI, Providers};
use crate::results::Host;

/// More hosts than this are not listed.
const MOST_HOSTS: usize = 200;

/// What the proxy does with a request.
#[derive(Clone)]
pub(crate) enum Policy {
    /// For an install: passes it on, unread.
    Pass,
    /// For a harness: refuses it.
    Refuse,
    /// For a harness: takes it to the mock model if it is for a provider, and refuses any other.
    Play(TlsAcceptor, Providers),
}

pub(crate) struct Proxy {
    server: Server,
    hosts: Hosts,
}

/// The hosts that were asked for, and what became of each.
#[derive(Clone, Default)]
pub(crate) struct Hosts(Arc<Mutex<Vec<Host>>>);

impl Proxy {
    pub(crate) fn start(listener: TcpListener, policy: Policy) -> Result<Proxy> {
        let hosts = Hosts::default();
        let noted = hosts.clone();
        let answer = move |request| answer(request, policy.clone(), noted.clone());
        Ok(Proxy { server: Server::start(listener, move |stream| http::serve(stream, answer.clone()))?, hosts })
    }

    pub(crate) fn url(&self) -> String {
        self.server.url()
    }

    pub(crate) fn hosts(&self) -> &Hosts {
        &self.hosts
    }
}

impl Hosts {
    pub(crate) fn note(&self, host: &str, outcome: &str) {
        let (mut hosts, host) = (lock(&self.0), one_line(host, 300));
        if let Some(known) = hosts.iter_mut().find(|known| known.host == host && known.outcome == outcome) {
            known.times += 1;
        } else if hosts.len() < MOST_HOSTS {
            hosts.push(Host { by: String::new(), host, outcome: outcome.into(), times: 1 });
        }
    }

    /// Those since the last call, as asked for `by` someone.
    pub(crate) fn take(&self, by: &str) -> Vec<Host> {
        lock(&self.0).drain(..).map(|host| Host { by: by.into(), ..host }).collect()
    }
}

async fn answer(request: Request, policy: Policy, hosts: Hosts) -> Result<Response> {
    let target = request.uri().authority().context("this is a proxy, and the request names no host")?.clone();
    let (host, is_tunnel) = (target.host(), request.method() == Method::CONNECT);
    let provider = [ANTHROPIC, OPENAI].into_iter().find(|&name| is_tunnel && name == host);
    match (policy, provider) {
        (Policy::Pass, _) => {
            let passed = if is_tunnel { pass(request, target.as_str()).await } else { upstream::relay(request).await };
            hosts.note(host, if passed.is_ok() { Host::REACHED } else { Host::UNREACHABLE });
            passed
        }
        (Policy::Play(tls, providers), Some(name)) => {
            hosts.note(name, Host::PLAYED);
            tokio::spawn(play(request, tls, providers, name));
            Ok(Response::default())
        }
        _ => {
            hosts.note(host, Host::REFUSED);
            Ok(http::error_response(StatusCode::FORBIDDEN, "lnk-bench lets a harness reach only its model"))
        }
    }
}

async fn pass(request: Request, target: &str) -> Result<Response> {
    let mut far = upstream::tunnel(&format!("https://{target}").parse()?).await?;
    tokio::spawn(async move {
        let mut near = TokioIo::new(hyper::upgrade::on(request).await?);
        anyhow::Ok(tokio::io::copy_bidirectional(&mut near, &mut far).await?)
    });
    Ok(Response::default())
}

async fn play(request: Request, tls: TlsAcceptor, providers: Providers, name: &'static str) -> Result<()> {
    let stream = tls.accept(TokioIo::new(hyper::upgrade::on(request).await?)).await?;
    let forward = move |request| {
        let providers = providers.clone();
        async move { providers.ask(name, request).await }
    };
    http::serve(stream, forward).await;
    Ok(())
}
