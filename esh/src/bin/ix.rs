//! The `ix` program: imports C headers into glue.

fn main() -> std::process::ExitCode {
    esh_ix::main(std::env::args_os().skip(1))
}
