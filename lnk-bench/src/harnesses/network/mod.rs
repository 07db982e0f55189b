//! HTTP, TLS, the proxy and the namespaces that limit and record what a harness or an installer reaches.

pub(super) mod authority;
pub(crate) mod http;
pub(crate) mod mounts;
pub(super) mod namespace;
pub(crate) mod proxy;
pub(crate) mod upstream;

use std::sync::Arc;

use anyhow::Result;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};

use self::proxy::{Policy, Proxy};
use crate::results::Host;
use crate::system::environment::Environment;

// rustls deprecates ring for having no post-quantum key exchange. Its other choice takes minutes to compile.
#[allow(deprecated)]
pub(crate) fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

/// Sends installers through a proxy for as long as it lives, to learn which hosts they reach.
pub(crate) struct InstallProxy(Proxy);

impl InstallProxy {
    pub(crate) fn begin(environment: &mut Environment) -> Result<InstallProxy> {
        let proxy = Proxy::start(http::bind(0)?, Policy::Pass)?;
        environment.install_through(Some(proxy.url()));
        Ok(InstallProxy(proxy))
    }

    pub(crate) fn end(self, environment: &mut Environment, installed: &str) -> Vec<Host> {
        environment.install_through(None);
        self.0.hosts().take(&format!("installing {installed}"))
    }
}
