//! The `lnk-bench` command.

fn main() -> std::process::ExitCode {
    lnk_bench::main()
}
