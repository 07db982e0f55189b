//! The only way to a paid model: a proxy that holds the user's key, and keeps to the user's cap.

mod price;
mod usage;

use std::fmt;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use hyper::header::{CONTENT_TYPE, HOST, HeaderValue};
use hyper::{Method, StatusCode};
use lnk_testkit::lock;

pub(crate) use self::price::{Dollars, MODEL, Price};
pub(crate) use self::usage::Usage;
use crate::harnesses::network::http::{self, Request, Response, Server};
use crate::harnesses::network::proxy::Hosts;
use crate::harnesses::network::upstream::{ANTHROPIC, Providers};
use crate::results::Host;

const KEY_VARIABLE: &str = "ANTHROPIC_API_KEY";

/// The user's own key. It cannot be printed, and goes only into requests to Anthropic.
#[derive(Clone)]
pub(crate) struct UsersKey(HeaderValue);

impl UsersKey {
    pub(crate) fn is_set() -> bool {
        std::env::var_os(KEY_VARIABLE).is_some_and(|key| !key.to_string_lossy().trim().is_empty())
    }

    pub(crate) fn read(wanted_by: &str) -> Result<UsersKey> {
        ensure!(UsersKey::is_set(), "{wanted_by} needs your key: set {KEY_VARIABLE}");
        let key = std::env::var(KEY_VARIABLE).ok().filter(|key| key.trim().bytes().all(|byte| byte.is_ascii_graphic()));
        let key = key.and_then(|key| key.trim().parse::<HeaderValue>().ok());
        let mut key = key.with_context(|| format!("{KEY_VARIABLE} holds characters that no key has: set it again"))?;
        key.set_sensitive(true);
        Ok(UsersKey(key))
    }

    /// A request to Anthropic with this key, and with none of a harness's headers but its choice of beta features.
    pub(crate) fn request(&self, path: &str, betas: &str, body: impl Into<hyper::body::Bytes>) -> Result<Request> {
        let mut request = hyper::Request::post(path).header(HOST, ANTHROPIC).header(CONTENT_TYPE, "application/json");
        if !betas.is_empty() {
            request = request.header("anthropic-beta", betas);
        }
        Ok(request.header("anthropic-version", "2023-06-01").header("x-api-key", &self.0).body(body.into())?)
    }

    /// An error from the provider may quote the key.
    pub(crate) fn hide_in(&self, body: &[u8]) -> String {
        String::from_utf8_lossy(body).replace(&*String::from_utf8_lossy(self.0.as_bytes()), "KEY")
    }
}

/// The proxy that adds the key to each request and counts its cost, on loopback.
pub(crate) struct BillingProxy {
    server: Server,
    shared: Arc<Shared>,
}

struct Shared {
    /// The made-up key that the harness has.
    proxy_key: String,
    key: UsersKey,
    providers: Providers,
    ledger: Mutex<Ledger>,
    hosts: Hosts,
}

#[derive(Default)]
struct Ledger {
    cap: Dollars,
    /// What was spent, and the greatest cost of each request whose own is not known.
    committed: Dollars,
    bill: Bill,
}

/// What happened since the last bill.
#[derive(Default)]
pub(crate) struct Bill {
    /// Requests that the model answered.
    pub(crate) turns: usize,
    pub(crate) usage: Usage,
    pub(crate) cost: Dollars,
    /// Why a request was not sent, or was turned away.
    pub(crate) stop: Option<Stop>,
}

pub(crate) enum Stop {
    Cap { left: Dollars, needed: Dollars },
    Refused(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Cap { left, needed } => {
                write!(
                    f,
                    "it stopped at the cap: {left} of --max-spend is left, and the next request may cost {needed}"
                )
            }
            Stop::Refused(why) => f.write_str(why),
        }
    }
}

impl BillingProxy {
    pub(crate) fn open(listener: TcpListener, key: UsersKey, proxy_key: String, cap: Dollars) -> Result<BillingProxy> {
        let ledger = Mutex::new(Ledger { cap, ..Ledger::default() });
        let shared =
            Arc::new(Shared { proxy_key, key, providers: Providers::real()?, ledger, hosts: Hosts::default() });
        let answering = Arc::clone(&shared);
        let answer = move |request| Arc::clone(&answering).answer(request);
        Ok(BillingProxy { server: Server::start(listener, move |stream| http::serve(stream, answer.clone()))?, shared })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.server.address
    }

    pub(crate) fn bill(&self) -> Bill {
        std::mem::take(&mut lock(&self.shared.ledger).bill)
    }

    pub(crate) fn committed(&self) -> Dollars {
        lock(&self.shared.ledger).committed
    }

    pub(crate) fn hosts(&self) -> &Hosts {
        &self.shared.hosts
    }
}

impl Shared {
    async fn answer(self: Arc<Shared>, request: Request) -> Result<Response> {
        if http::api_key(&request) != Some(&self.proxy_key) {
            return Ok(http::error_response(
                StatusCode::UNAUTHORIZED,
                "this proxy serves only lnk-bench's own harness",
            ));
        }
        if (request.method(), request.uri().path()) != (&Method::POST, "/v1/messages") {
            return Ok(http::error_response(StatusCode::NOT_FOUND, "this proxy passes on only messages"));
        }
        match self.forward(&request).await {
            Ok(response) => Ok(response),
            Err(stop) => {
                let refusal = http::error_response(StatusCode::PAYMENT_REQUIRED, &stop.to_string());
                lock(&self.ledger).bill.stop.get_or_insert(stop);
                Ok(refusal)
            }
        }
    }

    /// If this is dropped half way, or the answer is cut short, the reservation stands.
    async fn forward(&self, request: &Request) -> Result<Response, Stop> {
        let refused = |why: anyhow::Error| Stop::Refused(format!("{why:#}"));
        let quote = price::quote(request.body()).map_err(refused)?;
        let betas = request.headers().get("anthropic-beta").and_then(|betas| betas.to_str().ok()).unwrap_or_default();
        let request = self.key.request("/v1/messages", betas, quote.body).map_err(refused)?;
        lock(&self.ledger).reserve(quote.at_most)?;
        let settle = |cost| lock(&self.ledger).settle(quote.at_most, cost);

        let stream = self.providers.connect(ANTHROPIC).await;
        self.hosts.note(ANTHROPIC, if stream.is_ok() { Host::REACHED } else { Host::UNREACHABLE });
        let stream = stream.inspect_err(|_| settle(Dollars::default())).map_err(refused)?;
        let (head, body) = http::exchange(stream, request).await.map_err(refused)?.into_parts();
        let (status, body) = (head.status, self.key.hide_in(&body));
        if let Some(usage) = Usage::of(&body).filter(|_| status.is_success()) {
            settle(quote.price.of(&usage));
            let bill = &mut lock(&self.ledger).bill;
            bill.turns += 1;
            bill.usage.add(&usage);
        } else if status.is_client_error() || status.as_u16() == OVERLOADED {
            // The model did not run.
            settle(Dollars::default());
        }
        if status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS {
            return Err(Stop::Refused(format!("Anthropic answered {status}: {}", lnk_testkit::one_line(&body, 500))));
        }
        let mut response = Response::new(body.into());
        *response.status_mut() = status;
        for name in ["content-type", "retry-after"] {
            if let Some(value) = head.headers.get(name) {
                response.headers_mut().insert(name, value.clone());
            }
        }
        Ok(response)
    }
}

const OVERLOADED: u16 = 529;

impl Ledger {
    fn reserve(&mut self, needed: Dollars) -> Result<(), Stop> {
        let left = self.cap - self.committed;
        if needed > left {
            return Err(Stop::Cap { left, needed });
        }
        self.settle(Dollars::default(), needed);
        Ok(())
    }

    fn settle(&mut self, reserved: Dollars, cost: Dollars) {
        self.committed = self.committed - reserved + cost;
        self.bill.cost = self.bill.cost - reserved + cost;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_in_flight_together_cannot_pass_the_cap() {
        let dollars = |text: &str| text.parse::<Dollars>().unwrap();
        let mut ledger = Ledger { cap: dollars("1"), ..Ledger::default() };
        assert!(ledger.reserve(dollars("0.6")).is_ok());
        assert!(ledger.reserve(dollars("0.6")).is_err());
        ledger.settle(dollars("0.6"), dollars("0.4"));
        assert!(ledger.reserve(dollars("0.6")).is_ok());
        assert!(ledger.reserve(dollars("0.000001")).is_err());
    }
}
