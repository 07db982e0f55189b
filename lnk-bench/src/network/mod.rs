//! All that a harness or an installer can reach, and the record of what each asked for.

mod authority;
pub(crate) mod http;
pub(crate) mod mounts;
mod namespace;
pub(crate) mod outside;
pub(crate) mod proxy;

use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};

use self::authority::Authority;
use self::http::Server;
use self::mounts::OwnMounts;
use self::namespace::Namespace;
use self::outside::Providers;
use self::proxy::{Policy, Proxy};
use crate::environment::Environment;
use crate::results::{Host, Results};
use crate::stand_in::StandIn;

// rustls deprecates ring for having no post-quantum key exchange. Its other choice takes minutes to compile.
#[allow(deprecated)]
pub(crate) fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

/// The harnesses' side of the network: loopback, with a proxy on it that lets nothing out.
pub(crate) struct Enclosure {
    namespace: Namespace,
    pub(crate) proxy: Proxy,
    /// The stand-in as the providers, and the keys that let it be.
    _played: Option<(Server, Authority)>,
}

impl Enclosure {
    pub(crate) fn new() -> Result<Enclosure> {
        Enclosure::with(Policy::Refuse, None)
    }

    /// One in which a provider's name leads, through the proxy, to the stand-in. The keys go in `results`.
    pub(crate) fn playing(
        stand_in: &StandIn,
        mounts: &OwnMounts,
        environment: &Environment,
        results: &Path,
    ) -> Result<Enclosure> {
        let authority = Authority::create(environment, results)?;
        mounts.trust(&authority)?;
        let server = stand_in.serve_tls(http::bind(0)?, authority.acceptor()?)?;
        let policy = Policy::Play(authority.acceptor()?, Providers::played_at(server.address)?);
        Enclosure::with(policy, Some((server, authority)))
    }

    fn with(policy: Policy, played: Option<(Server, Authority)>) -> Result<Enclosure> {
        let namespace = Namespace::create()?;
        let proxy = Proxy::start(namespace.inside(|| Ok(http::bind(0)?))?, policy)?;
        Ok(Enclosure { namespace, proxy, _played: played })
    }

    /// Whether the kernel keeps harnesses in. If not, only their respect for the proxy's variables does.
    pub(crate) fn is_sealed(&self) -> bool {
        self.namespace.exists()
    }

    /// Takes a port, or with 0 any, that harnesses can reach.
    pub(crate) fn bind(&self, port: u16) -> Result<TcpListener> {
        self.inside(|| Ok(http::bind(port)?))
    }

    /// Runs `work` where harnesses are. Every harness is started and spoken to from here.
    pub(crate) fn inside<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.namespace.inside(work)
    }

    /// Stores what the proxy was asked for since the last call.
    pub(crate) fn record(&self, harness: &str, results: &mut Results) {
        results.harnesses_sealed = Some(self.is_sealed());
        results.add_hosts(self.proxy.hosts().take(&format!("running {harness}")));
    }
}

/// Sends installers through a proxy for as long as it lives, to learn which hosts they reach.
pub(crate) struct InstallWatch(Proxy);

impl InstallWatch {
    pub(crate) fn begin(environment: &mut Environment) -> Result<InstallWatch> {
        let proxy = Proxy::start(http::bind(0)?, Policy::Pass)?;
        environment.install_through(Some(proxy.url()));
        Ok(InstallWatch(proxy))
    }

    pub(crate) fn end(self, environment: &mut Environment, installed: &str) -> Vec<Host> {
        environment.install_through(None);
        self.0.hosts().take(&format!("installing {installed}"))
    }
}
