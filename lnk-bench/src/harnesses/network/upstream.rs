//! Every connection that the bench itself makes to a named host.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hyper::Uri;
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use super::http::{self, Request, Response, Stream};

pub(crate) const ANTHROPIC: &str = "api.anthropic.com";
pub(crate) const OPENAI: &str = "api.openai.com";

/// Speaks TLS to a provider's name, and trusts only the machine's certificates.
#[derive(Clone)]
pub(crate) struct Providers {
    tls: TlsConnector,
    /// Where every name leads, while the mock model plays the providers.
    played_at: Option<SocketAddr>,
}

impl Providers {
    pub(crate) fn real() -> Result<Providers> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        ensure!(!roots.is_empty(), "this machine has no certificates: install them, or name them in SSL_CERT_FILE");
        let config =
            ClientConfig::builder_with_provider(super::cryptography()).with_safe_default_protocol_versions()?;
        let config = config.with_root_certificates(roots).with_no_client_auth();
        Ok(Providers { tls: Arc::new(config).into(), played_at: None })
    }

    pub(crate) fn played_at(address: SocketAddr) -> Result<Providers> {
        Ok(Providers { played_at: Some(address), ..Providers::real()? })
    }

    /// Nothing of a request has been sent when this fails.
    pub(crate) async fn connect(&self, name: &'static str) -> Result<impl Stream + use<>> {
        let stream: Box<dyn Stream> = match self.played_at {
            Some(address) => Box::new(connect(address).await?),
            None => tunnel(&format!("https://{name}:443").parse()?).await?,
        };
        self.tls.connect(ServerName::try_from(name)?, stream).await.with_context(|| format!("cannot trust {name}"))
    }

    pub(crate) async fn ask(&self, name: &'static str, mut request: Request) -> Result<Response> {
        request.headers_mut().insert(HOST, name.parse()?);
        http::exchange(self.connect(name).await?, request).await
    }
}

/// A stream to the host and port of an `https` address, through the user's own proxy if they have one.
pub(super) async fn tunnel(to: &Uri) -> Result<Box<dyn Stream>> {
    let Some(proxy) = Matcher::from_env().intercept(to) else { return Ok(Box::new(dial(to).await?)) };
    let target = to.authority().context("the address has no host")?.as_str();
    let request = hyper::Request::connect(target).header(HOST, target).body(Default::default())?;
    let response = http::send(dial(proxy.uri()).await?, for_proxy(request, &proxy)).await?;
    ensure!(response.status().is_success(), "your proxy refused {target}: {}", response.status());
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await?)))
}

/// Passes on a request for an `http` address.
pub(super) async fn relay(mut request: Request) -> Result<Response> {
    if let Some(proxy) = Matcher::from_env().intercept(request.uri()) {
        return http::exchange(dial(proxy.uri()).await?, for_proxy(request, &proxy)).await;
    }
    let stream = dial(request.uri()).await?;
    *request.uri_mut() = request.uri().path_and_query().map_or("/", |path| path.as_str()).parse()?;
    http::exchange(stream, request).await
}

fn for_proxy(mut request: Request, proxy: &Intercept) -> Request {
    request.headers_mut().extend(proxy.basic_auth().map(|value| (PROXY_AUTHORIZATION, value.clone())));
    request
}

async fn dial(to: &Uri) -> Result<TcpStream> {
    let host = to.host().context("the address has no host")?;
    let address = (host.trim_matches(['[', ']']), to.port_u16().unwrap_or(80));
    connect(address).await.with_context(|| format!("cannot reach {host}"))
}

async fn connect(address: impl tokio::net::ToSocketAddrs) -> std::io::Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}
