//! The certificate authority of one run, with which the mock model plays the providers.

use std::fs;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::upstream::{ANTHROPIC, OPENAI};
use crate::system::environment::{Environment, output};

const DAYS: &str = "2";

/// A folder of keys and certificates. Dropping it removes the folder.
pub(crate) struct Authority(PathBuf);

impl Authority {
    pub(crate) fn create(environment: &Environment, results: &Path) -> Result<Authority> {
        let openssl =
            environment.find("openssl").context("the run's certificates need it, unless --model-via local")?;
        let folder = results.join("pki");
        fs::DirBuilder::new().mode(0o700).create(&folder)?;
        let authority = Authority(folder);
        // The machine's own openssl.cnf would add extensions of its choosing.
        fs::write(authority.0.join("openssl.cnf"), configuration())?;
        let openssl =
            |words: &str| output(environment.command(&openssl).args(words.split(' ')).current_dir(&authority.0));
        for name in ["authority", "provider"] {
            let key = authority.0.join(format!("{name}.key"));
            fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(key)?;
            openssl(&format!(
                "req -config openssl.cnf -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
                 -subj /CN=lnk-bench-{name} -keyout {name}.key -out {name}.csr"
            ))?;
        }
        let signers = [("authority", "-signkey authority.key"), ("provider", "-CA authority.pem -CAkey authority.key")];
        for (serial, (name, signer)) in (1..).zip(signers) {
            openssl(&format!(
                "x509 -req -in {name}.csr {signer} -set_serial {serial} -days {DAYS} \
                 -extfile openssl.cnf -extensions {name} -out {name}.pem"
            ))?;
        }
        Ok(authority)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.0
    }

    pub(crate) fn certificate(&self) -> Result<Vec<u8>> {
        Ok(fs::read(self.0.join("authority.pem"))?)
    }

    /// The server's side of TLS, as either provider.
    pub(crate) fn acceptor(&self) -> Result<TlsAcceptor> {
        let certificate = CertificateDer::from_pem_file(self.0.join("provider.pem"))?;
        let key = PrivateKeyDer::from_pem_file(self.0.join("provider.key"))?;
        let config =
            ServerConfig::builder_with_provider(super::cryptography()).with_safe_default_protocol_versions()?;
        Ok(Arc::new(config.with_no_client_auth().with_single_cert(vec![certificate], key)?).into())
    }
}

impl Drop for Authority {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

fn configuration() -> String {
    format!(
        "[req]\ndistinguished_name = name\n[name]\n\
         [authority]\nbasicConstraints = critical, CA:TRUE, pathlen:0\nkeyUsage = critical, keyCertSign\n\
         subjectKeyIdentifier = hash\nnameConstraints = permitted;DNS:{ANTHROPIC}, permitted;DNS:{OPENAI}\n\
         [provider]\nbasicConstraints = critical, CA:FALSE\nkeyUsage = critical, digitalSignature\n\
         extendedKeyUsage = serverAuth\nauthorityKeyIdentifier = keyid\nsubjectAltName = DNS:{ANTHROPIC}, DNS:{OPENAI}\n"
    )
}
