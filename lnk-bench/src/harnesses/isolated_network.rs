//! The network that a harness runs in: only loopback, and a proxy that records every host that it asks for.

use std::net::TcpListener;
use std::path::Path;

use anyhow::Result;

use super::mock_model::MockModel;
use super::network::authority::Authority;
use super::network::http::{self, Server};
use super::network::mounts::OwnMounts;
use super::network::namespace::Namespace;
use super::network::proxy::{Policy, Proxy};
use super::network::upstream::Providers;
use crate::results::Results;
use crate::system::environment::Environment;

/// The harnesses' side of the network: loopback, with a proxy on it that lets nothing out.
pub(crate) struct IsolatedNetwork {
    namespace: Namespace,
    pub(crate) proxy: Proxy,
    /// The mock model as the providers, and the certificates that it needs for that.
    _played: Option<(Server, Authority)>,
}

impl IsolatedNetwork {
    pub(crate) fn new() -> Result<IsolatedNetwork> {
        IsolatedNetwork::with(Policy::Refuse, None)
    }

    /// One in which a provider's name leads, through the proxy, to the mock model. The keys go in `results`.
    pub(crate) fn playing(
        mock_model: &MockModel,
        mounts: &OwnMounts,
        environment: &Environment,
        results: &Path,
    ) -> Result<IsolatedNetwork> {
        let authority = Authority::create(environment, results)?;
        mounts.trust(&authority)?;
        let server = mock_model.serve_tls(http::bind(0)?, authority.acceptor()?)?;
        let policy = Policy::Play(authority.acceptor()?, Providers::played_at(server.address)?);
        IsolatedNetwork::with(policy, Some((server, authority)))
    }

    fn with(policy: Policy, played: Option<(Server, Authority)>) -> Result<IsolatedNetwork> {
        let namespace = Namespace::create()?;
        let proxy = Proxy::start(namespace.inside(|| Ok(http::bind(0)?))?, policy)?;
        Ok(IsolatedNetwork { namespace, proxy, _played: played })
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
