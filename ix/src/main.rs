//! `ix` on its own, under this package's name, for hosts that embed esh without installing its programs.

fn main() -> std::process::ExitCode {
    esh_ix::main(std::env::args_os().skip(1))
}
