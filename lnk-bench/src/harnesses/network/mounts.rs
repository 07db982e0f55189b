//! Adds the run's certificate authority to the machine's trusted ones, inside a mount namespace of the bench's own.

use std::collections::BTreeSet;
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::authority::Authority;
use crate::system::environment::output;

/// Set for the second start of the bench, to the mount namespace of the first.
const OUTER: &str = "LNK_BENCH_OUTER_MOUNTS";
const UNSHARE: [&str; 4] = ["--mount", "--propagation", "private", "--"];
const NEXT_OPTION: &str = "pass --model-via local, which needs no root";

/// Where Debian, Fedora, SUSE and Alpine keep it.
const CERTIFICATE_FILES: &[&str] = &[
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// The machine's certificate file, for a program that would look elsewhere.
pub(crate) fn certificate_file() -> Option<&'static str> {
    CERTIFICATE_FILES.iter().copied().find(|file| Path::new(file).exists())
}

/// Proof that this process mounts only for itself and its children.
pub(crate) struct OwnMounts(());

impl OwnMounts {
    /// Replaces this process with the same command in a new mount namespace, and returns only in that one.
    pub(crate) fn enter() -> Result<OwnMounts> {
        ensure!(
            cfg!(target_os = "linux") && nix::unistd::geteuid().is_root(),
            "playing the providers needs Linux and root, for a mount namespace: run as root, or {NEXT_OPTION}"
        );
        let own = fs::read_link("/proc/self/ns/mnt")?;
        if let Some(outer) = env::var_os(OUTER) {
            // The variable alone could have been inherited.
            let parents = fs::read_link(format!("/proc/{}/ns/mnt", parent_id())).ok();
            ensure!(own != outer && parents != Some(own), "{OUTER} is set, which is the bench's own to set: unset it");
            return Ok(OwnMounts(()));
        }
        let cannot = || format!("cannot make a mount namespace, so {NEXT_OPTION}");
        output(Command::new("unshare").args(UNSHARE).arg("true")).with_context(cannot)?;
        let mut again = Command::new("unshare");
        again.args(UNSHARE).arg(env::current_exe()?).args(env::args_os().skip(1)).env(OUTER, own);
        Err(again.exec()).with_context(cannot)
    }

    /// Lays a copy with the authority's certificate over each of the machine's certificate files.
    pub(crate) fn trust(&self, authority: &Authority) -> Result<()> {
        let named = env::var_os("SSL_CERT_FILE").map(PathBuf::from);
        let files = CERTIFICATE_FILES.iter().map(PathBuf::from).chain(named);
        let files: BTreeSet<_> = files.filter_map(|file| file.canonicalize().ok()).collect();
        ensure!(!files.is_empty(), "this machine has no certificate file: install ca-certificates, or {NEXT_OPTION}");
        for (number, file) in files.iter().enumerate() {
            let copy = authority.folder().join(format!("trusted-{number}.pem"));
            fs::write(&copy, [fs::read(file)?, b"\n".into(), authority.certificate()?].concat())?;
            bind(&copy, file).with_context(|| format!("cannot mount over {}, so {NEXT_OPTION}", file.display()))?;
        }
        Ok(())
    }
}

#[cfg(target_os = "linux")]
fn bind(source: &Path, target: &Path) -> Result<()> {
    use nix::mount::{MsFlags, mount};
    Ok(mount(Some(source), target, None::<&str>, MsFlags::MS_BIND, None::<&str>)?)
}

#[cfg(not(target_os = "linux"))]
fn bind(_: &Path, _: &Path) -> Result<()> {
    anyhow::bail!("only Linux has mount namespaces")
}
