//! HTTP/1.1 for the proxy and the mock model: loopback servers, and one request at a time to anything else.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue, TRANSFER_ENCODING};
use hyper::{HeaderMap, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};
use tokio::task::AbortHandle;

/// Above the largest package that a registry may send without TLS.
const BODY_LIMIT: usize = 512 << 20;

pub(crate) type Request = hyper::Request<Bytes>;
pub(crate) type Response = hyper::Response<Bytes>;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

/// A listener on 127.0.0.1. Dropping it stops it.
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    accepting: AbortHandle,
}

/// Takes a port of 127.0.0.1, or with 0 any free one, in the calling thread's network namespace.
pub(crate) fn bind(port: u16) -> std::io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
}

impl Server {
    pub(crate) fn start<F>(
        listener: TcpListener,
        connection: impl Fn(TcpStream) -> F + Send + 'static,
    ) -> Result<Server>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let _entered = runtime()?.enter();
        listener.set_nonblocking(true)?;
        let (address, listener) = (listener.local_addr()?, tokio::net::TcpListener::from_std(listener)?);
        let accepting = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let _ = stream.set_nodelay(true);
                tokio::spawn(connection(stream));
            }
        });
        Ok(Server { address, accepting: accepting.abort_handle() })
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

/// Its worker stays in the network namespace of the thread that first calls this.
pub(crate) fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
    runtime.as_ref().map_err(|error| anyhow!("cannot start the bench's servers: {error}"))
}

/// Answers one connection's requests until it closes.
pub(crate) async fn serve<F>(stream: impl Stream, answer: impl Fn(Request) -> F + Clone + Send + 'static)
where
    F: Future<Output = Result<Response>> + Send + 'static,
{
    let service = hyper::service::service_fn(move |request: hyper::Request<Incoming>| {
        let answer = answer.clone();
        async move {
            let (head, body) = request.into_parts();
            let response = match read(body).await {
                Ok(body) => answer(Request::from_parts(head, body)).await,
                Err(why) => Err(why),
            };
            let response = response.unwrap_or_else(|why| error_response(StatusCode::BAD_GATEWAY, &format!("{why:#}")));
            Ok::<_, Infallible>(response.map(Full::new))
        }
    });
    let connection = hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service);
    let _ = connection.with_upgrades().await;
}

/// Sends a request, and returns once the head of the response is in.
pub(crate) async fn send(stream: impl Stream, mut request: Request) -> Result<hyper::Response<Incoming>> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection.with_upgrades());
    forget_framing(request.headers_mut());
    Ok(sender.send_request(request.map(Full::new)).await?)
}

/// Sends a request, and reads the whole response.
pub(crate) async fn exchange(stream: impl Stream, request: Request) -> Result<Response> {
    let (mut head, body) = send(stream, request).await?.into_parts();
    forget_framing(&mut head.headers);
    Ok(Response::from_parts(head, read(body).await?))
}

/// Asks a server on loopback, in the calling thread's network namespace, for JSON.
pub(crate) fn post(address: SocketAddr, path: &str, key: &str, body: &impl serde::Serialize) -> Result<Response> {
    let request = hyper::Request::post(path).header("host", address.to_string());
    let request = request.header("authorization", format!("Bearer {key}")).header(CONTENT_TYPE, "application/json");
    call(address, request.body(serde_json::to_vec(body)?.into())?)
}

pub(crate) fn call(address: SocketAddr, request: Request) -> Result<Response> {
    wait(async { exchange(TcpStream::connect(address).await?, request).await })
}

/// Runs `work` on the calling thread, until it ends, takes too long, or the user interrupts the run.
pub(crate) fn wait<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    use std::time::{Duration, Instant};
    const TIMEOUT: Duration = Duration::from_secs(600);
    let (start, mut work) = (Instant::now(), std::pin::pin!(work));
    runtime()?.block_on(async {
        loop {
            if let Ok(outcome) = tokio::time::timeout(Duration::from_millis(250), &mut work).await {
                return outcome;
            }
            crate::system::interrupt::check()?;
            anyhow::ensure!(start.elapsed() < TIMEOUT, "no answer came within {TIMEOUT:?}");
        }
    })
}

pub(crate) fn respond(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

/// An error in the shape that Anthropic's and OpenAI's clients both show, and do not try again.
pub(crate) fn error_response(status: StatusCode, why: &str) -> Response {
    let error = json!({"type": "error", "error": {"type": "invalid_request_error", "message": why}});
    let mut response = respond("application/json", error.to_string());
    *response.status_mut() = status;
    response.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
    response
}

/// The API key of a request, in whichever header its API uses.
pub(crate) fn api_key(request: &Request) -> Option<&str> {
    let header = |name| request.headers().get(name)?.to_str().ok();
    header("x-api-key").or(header("x-goog-api-key")).or_else(|| header("authorization")?.strip_prefix("Bearer "))
}

async fn read(body: Incoming) -> Result<Bytes> {
    let body = Limited::new(body, BODY_LIMIT).collect().await.map_err(|error| anyhow!(error));
    Ok(body.context("the message was cut short")?.to_bytes())
}

/// These headers describe one connection, and hyper writes its own.
fn forget_framing(headers: &mut HeaderMap) {
    for name in [CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING] {
        headers.remove(name);
    }
}
