//! The system calls that no server may make, under either back end.
//!
//! Neither a read-only mount nor an older Landlock stops a connection to a Unix socket, so no socket may be made.

use std::collections::BTreeMap;
use std::io;

use nix::libc;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use crate::base::error::{Error, ErrorKind, Result};
use crate::sandbox::OPT_OUT;

const DENIED: [libc::c_long; 21] = [
    libc::SYS_socket,
    // A ring can make sockets without a system call.
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    // Other processes' memory, descriptors and messages.
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    // The user's keyrings.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    // Parts of the kernel that no compiler needs.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_open_by_handle_at,
    libc::SYS_syslog,
];

pub(super) struct Filter(BpfProgram);

impl Filter {
    pub(super) fn new() -> Result<Filter> {
        let program = compile().map_err(|error| {
            Error::new(
                ErrorKind::Sandbox,
                format!("there is no system call filter for this machine: {error}. {OPT_OUT}"),
            )
        })?;
        Ok(Filter(deny_x32().into_iter().chain(program).collect()))
    }

    /// Confines the calling thread. Safe after a fork.
    pub(super) fn apply(&self) -> io::Result<()> {
        seccompiler::apply_filter(&self.0).map_err(|_| io::Error::last_os_error())
    }

    /// The program as the kernel lays it out.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let bytes =
            |step: &sock_filter| [&step.code.to_ne_bytes()[..], &[step.jt, step.jf], &step.k.to_ne_bytes()].concat();
        self.0.iter().flat_map(bytes).collect()
    }
}

/// Calls of another architecture kill the process.
fn compile() -> Result<BpfProgram, BackendError> {
    let argument = |index, test, value: libc::c_int| {
        SeccompRule::new(vec![SeccompCondition::new(
            index,
            SeccompCmpArgLen::Dword,
            test,
            value.unsigned_abs().into(),
        )?])
    };
    let mut rules: BTreeMap<_, _> = DENIED.into_iter().map(|call| (call, Vec::new())).collect();
    // Runtimes and build tools talk to their children over connected pairs. A datagram pair could be pointed elsewhere.
    let is_type = |kind| argument(1, SeccompCmpOp::MaskedEq(0xf), kind);
    let pairs = [argument(0, SeccompCmpOp::Ne, libc::AF_UNIX)?, is_type(libc::SOCK_DGRAM)?, is_type(libc::SOCK_RAW)?];
    rules.insert(libc::SYS_socketpair, pairs.into());

    let deny = SeccompAction::Errno(libc::EPERM.unsigned_abs());
    SeccompFilter::new(rules, SeccompAction::Allow, deny, std::env::consts::ARCH.try_into()?)?.try_into()
}

/// On x86-64 every call has a second number, with a high bit set, which seccompiler's rules would let through.
fn deny_x32() -> [sock_filter; 3] {
    const X32_BIT: u32 = 0x4000_0000;
    let step = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, X32_BIT, 1),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS.unsigned_abs(), 0),
    ]
}
