//! A scripted model that speaks Anthropic's, OpenAI's, Google's and Ollama's APIs.
//!
//! Each agent has a made-up key. The bench queues tool calls for that key, the mock model makes them one after
//! another, and the bench then takes the transcript: the prompts and the calls' results.

mod anthropic;
mod gemini;
mod ollama;
mod openai;

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::Write;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use hyper::header::UPGRADE;
use hyper::{Method, StatusCode};
use lnk_testkit::lock;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_rustls::TlsAcceptor;

use crate::harnesses::network::http::{self, Request, Response, Server};

pub(crate) const LOG: &str = "stand-in.jsonl";
/// How an agent in a process of its own queues its calls, and takes its transcript.
const QUEUE_CALLS: &str = "/lnk-bench/cue";
const TAKE_TRANSCRIPT: &str = "/lnk-bench/heard";

/// A tool call for the model to make.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Call {
    pub(crate) name: String,
    /// An object, or for a tool that takes free text a string.
    pub(crate) input: Value,
}

/// What reached the model since the calls were queued.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Transcript {
    /// The result of each call.
    pub(crate) results: Vec<String>,
    /// The first prompt, and then the newest.
    #[serde(skip)]
    pub(crate) prompts: Vec<Prompt>,
}

#[derive(Clone)]
pub(crate) struct Prompt {
    pub(crate) body: Value,
    pub(crate) bytes: usize,
    /// For a prompt in Anthropic's format, the beta features that it asks for.
    pub(crate) anthropic_betas: Option<String>,
}

/// Controls what the mock model does in one agent's turns.
pub(crate) trait ModelControl {
    fn queue_calls(&self, key: &str, calls: Vec<Call>) -> Result<()>;

    fn take_transcript(&self, key: &str) -> Result<Transcript>;
}

#[derive(Clone, Default)]
pub(crate) struct MockModel(Arc<Mutex<State>>);

/// A mock model in another process.
pub(crate) struct RemoteMockModel(pub(crate) SocketAddr);

#[derive(Default)]
struct State {
    conversations: HashMap<String, Conversation>,
    log: Option<File>,
}

/// One agent's conversation with the mock model.
#[derive(Default)]
struct Conversation {
    agent: String,
    calls: VecDeque<Call>,
    replies: usize,
    /// The id of the call whose result is due.
    awaited: Option<String>,
    transcript: Transcript,
}

/// What the model says: a call, or else the words that end the turn.
struct Reply<'a> {
    id: &'a str,
    call: Option<&'a Call>,
    request: &'a Value,
}

const FINAL_TEXT: &str = "Done.";

struct Api {
    path: &'static str,
    /// The result of the call with this id, if the request has it.
    result: fn(&Value, &str) -> Option<String>,
    reply: fn(&Reply) -> Response,
}

const APIS: &[Api] = &[anthropic::MESSAGES, openai::RESPONSES, openai::CHAT, gemini::CONTENT, ollama::CHAT];

impl MockModel {
    /// One that keeps every prompt in this file.
    pub(crate) fn logging(file: &Path) -> Result<MockModel> {
        let log = File::create(file).with_context(|| format!("cannot create {}", file.display()))?;
        Ok(MockModel(Arc::new(Mutex::new(State { log: Some(log), ..State::default() }))))
    }

    /// Makes up a key for an agent. A request without such a key is refused unread.
    pub(crate) fn register_agent(&self, agent: &str) -> Result<String> {
        let key = made_up_key()?;
        lock(&self.0)
            .conversations
            .insert(key.clone(), Conversation { agent: agent.into(), ..Conversation::default() });
        Ok(key)
    }

    pub(crate) fn serve(&self, listener: TcpListener) -> Result<Server> {
        let mock_model = self.clone();
        Server::start(listener, move |stream| mock_model.clone().serve_connection(stream))
    }

    pub(crate) fn serve_tls(&self, listener: TcpListener, tls: TlsAcceptor) -> Result<Server> {
        let mock_model = self.clone();
        Server::start(listener, move |stream| {
            let (mock_model, accepted) = (mock_model.clone(), tls.accept(stream));
            async move {
                if let Ok(stream) = accepted.await {
                    mock_model.serve_connection(stream).await;
                }
            }
        })
    }

    async fn serve_connection(self, stream: impl http::Stream) {
        http::serve(stream, move |request| std::future::ready(self.answer(&request))).await;
    }

    fn answer(&self, request: &Request) -> Result<Response> {
        let (path, key) = (request.uri().path(), http::api_key(request).unwrap_or_default());
        if request.headers().contains_key(UPGRADE) {
            // This is how Codex learns to use plain requests.
            return Ok(http::error_response(StatusCode::UPGRADE_REQUIRED, "the mock model has no WebSocket"));
        }
        if let Some(description) = ollama::describe(path) {
            return Ok(json_response(&description));
        }
        let api = APIS.iter().find(|api| api.path == path);
        if request.method() != Method::POST || (api.is_none() && ![QUEUE_CALLS, TAKE_TRANSCRIPT].contains(&path)) {
            return Ok(http::error_response(StatusCode::NOT_FOUND, "the mock model answers only prompts"));
        }
        if !lock(&self.0).conversations.contains_key(key) {
            let why = "this is lnk-bench's mock model, and it answers only the bench's own agents";
            return Ok(http::error_response(StatusCode::UNAUTHORIZED, why));
        }
        let Ok(body) = serde_json::from_slice::<Value>(request.body()) else {
            return Ok(http::error_response(StatusCode::BAD_REQUEST, "the request is not JSON"));
        };
        match api {
            Some(api) => self.reply(api, key, request, body),
            None if path == QUEUE_CALLS => {
                self.queue_calls(key, serde_json::from_value(body)?).map(|()| Response::default())
            }
            None => Ok(json_response(&serde_json::to_value(self.take_transcript(key)?)?)),
        }
    }

    fn reply(&self, api: &Api, key: &str, request: &Request, body: Value) -> Result<Response> {
        let State { conversations, log } = &mut *lock(&self.0);
        let conversation = conversations.get_mut(key).context("no agent has this key")?;
        if let Some(log) = log {
            let line = json!({"agent": conversation.agent, "api": api.path, "prompt": body});
            log.write_all(format!("{line}\n").replace(key, "KEY").as_bytes()).context("cannot write the log")?;
        }
        conversation.replies += 1;
        // OpenClaw keeps only the letters and digits of an id.
        let id = format!("bench{}", conversation.replies);
        let result = conversation.awaited.as_ref().and_then(|awaited| (api.result)(&body, awaited));
        // Harnesses also ask for titles and summaries, with no tools and outside the conversation.
        let is_in_turn = if conversation.awaited.is_some() { result.is_some() } else { offers_tools(&body) };
        let call = if is_in_turn { conversation.calls.pop_front() } else { None };
        let response = (api.reply)(&Reply { id: &id, call: call.as_ref(), request: &body });
        if is_in_turn {
            let betas = request.headers().get("anthropic-beta").and_then(|betas| betas.to_str().ok());
            let anthropic_betas = (api.path == anthropic::MESSAGES.path).then(|| betas.unwrap_or_default().into());
            conversation.awaited = call.map(|_| id);
            conversation.transcript.results.extend(result);
            conversation.transcript.prompts.truncate(1);
            conversation.transcript.prompts.push(Prompt { body, bytes: request.body().len(), anthropic_betas });
        }
        Ok(response)
    }
}

impl ModelControl for MockModel {
    fn queue_calls(&self, key: &str, calls: Vec<Call>) -> Result<()> {
        let mut state = lock(&self.0);
        let conversation = state.conversations.get_mut(key).context("no agent has this key")?;
        conversation.calls = calls.into();
        conversation.awaited = None;
        conversation.transcript = Transcript::default();
        Ok(())
    }

    fn take_transcript(&self, key: &str) -> Result<Transcript> {
        Ok(std::mem::take(&mut lock(&self.0).conversations.get_mut(key).context("no agent has this key")?.transcript))
    }
}

impl RemoteMockModel {
    fn post(&self, path: &str, key: &str, body: &impl Serialize) -> Result<Response> {
        let response = http::post(self.0, path, key, body).context("the mock model has gone")?;
        ensure!(response.status().is_success(), "the mock model answered {}", response.status());
        Ok(response)
    }
}

impl ModelControl for RemoteMockModel {
    fn queue_calls(&self, key: &str, calls: Vec<Call>) -> Result<()> {
        self.post(QUEUE_CALLS, key, &calls).map(drop)
    }

    fn take_transcript(&self, key: &str) -> Result<Transcript> {
        Ok(serde_json::from_slice(self.post(TAKE_TRANSCRIPT, key, &())?.body())?)
    }
}

/// Serves one agent that another program runs. Prints the address and the key, and ends when stdin does.
pub(crate) fn serve_until_end_of_input(log: &Path) -> Result<()> {
    let mock_model = MockModel::logging(log)?;
    let key = mock_model.register_agent("agent")?;
    let server = mock_model.serve(http::bind(0)?)?;
    writeln!(std::io::stdout(), "{}", json!({"url": server.url(), "key": key}))?;
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    Ok(())
}

pub(crate) fn made_up_key() -> Result<String> {
    let mut bytes = [0; 16];
    // The key also opens the proxy that spends money, so it comes from the system's generator.
    let filled = crate::harnesses::network::cryptography().secure_random.fill(&mut bytes);
    ensure!(filled.is_ok(), "the system has no source of random numbers");
    Ok(format!("made-up-{:032x}", u128::from_le_bytes(bytes)))
}

/// Codex lists them in its input.
fn offers_tools(request: &Value) -> bool {
    std::iter::once(request).chain(items(&request["input"])).any(|holder| items(&holder["tools"]).next().is_some())
}

fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Content is a string or a list of blocks in all three APIs.
fn text_of(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.into(),
        None => items(content).filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
    }
}

fn json_response(body: &Value) -> Response {
    http::respond("application/json", body.to_string())
}

/// Server-sent events, each named for its `type`.
fn events(events: &[Value]) -> Response {
    let event = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default());
    http::respond("text/event-stream", events.iter().map(event).collect::<String>())
}

#[cfg(test)]
mod tests;
