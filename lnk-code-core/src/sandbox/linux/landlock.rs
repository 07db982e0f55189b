//! Enforces a policy with Landlock, which needs no namespace and nothing installed: what is not granted is denied.

use std::ffi::OsString;
use std::os::fd::{AsRawFd, OwnedFd};
use std::process::Command;
use std::ptr;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use nix::errno::Errno;
use nix::libc;
use nix::sys::prctl;

use super::backend::withhold_descriptors;
use super::seccomp::Filter;
use crate::base::error::{Error, ErrorKind, Result};
use crate::sandbox::policy::Policy;
use crate::sandbox::process::{Process, Streams};

/// Under ABI 2 a read-only file can be truncated. Under ABI 1 a compiler can fail in a way that looks like a clean build.
const OLDEST: ABI = ABI::V3;
/// The newest whose rights are used where the kernel has them.
const NEWEST: ABI = ABI::V6;

/// Runtimes read these to size their thread pools and heaps.
const KERNEL_FOLDERS: [&str; 3] = ["/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup"];
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// The kernel's version of Landlock, if it is new enough.
pub(super) fn abi() -> Result<i32, String> {
    const ASK_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory and makes nothing.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<u8>(), 0usize, ASK_VERSION) };
    match i32::try_from(version) {
        Ok(abi) if ABI::from(abi) >= OLDEST => Ok(abi),
        Ok(abi @ 1..) => Err(format!("this kernel has ABI {abi}, and {OLDEST} is needed")),
        _ => Err("this kernel does not offer it".into()),
    }
}

pub(super) fn start(policy: &Policy, words: &[OsString], streams: Streams) -> Result<Process> {
    let refuse = |why: String| Error::new(ErrorKind::Sandbox, format!("Landlock refused the policy: {why}"));
    let rules = rules(policy).map_err(|error| refuse(error.to_string()))?.ok_or_else(|| refuse("it is off".into()))?;
    let filter = Filter::new()?;
    let (program, arguments) = words.split_first().ok_or_else(|| refuse("it has no command".into()))?;

    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(&policy.environment).current_dir(&policy.root);
    Process::start(command, streams, move || {
        withhold_descriptors();
        prctl::set_no_new_privs()?;
        drop_capabilities()?;
        // SAFETY: the call takes a descriptor that this closure owns, and no memory.
        Errno::result(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, rules.as_raw_fd(), 0) })?;
        filter.apply()
    })
}

/// Built before the fork, because building allocates.
fn rules(policy: &Policy) -> Result<Option<OwnedFd>, RulesetError> {
    let (read, all) = (AccessFs::from_read(NEWEST), AccessFs::from_all(NEWEST));
    let rules = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(OLDEST))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(policy.read.iter().chain(&policy.sought), read))?
        .add_rules(path_beneath_rules(KERNEL_FOLDERS, read))?
        .add_rules(path_beneath_rules(&policy.write, all))?
        .add_rules(path_beneath_rules(DEVICES, AccessFs::ReadFile | AccessFs::WriteFile))?;
    Ok(rules.into())
}

/// Leaves root with no more power than its files give it. With no_new_privs set, exec gives none back.
fn drop_capabilities() -> nix::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let (mut header, sets) = ([VERSION_3, 0], [0u32; 6]);
    // SAFETY: these are the layouts of version 3: a version and a process, then two triples of capability sets.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()) }).map(drop)
}
