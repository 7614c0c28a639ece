//! Configuration that is a program, read through serde: `cargo run --release --example config [FILE]`.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::time::Duration;

use esh::{Interpreter, Serde};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub worker_count: u8,
    pub log: Log,
    pub sites: BTreeMap<String, Site>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub enum Log {
    Silent,
    File(String),
}

#[derive(Debug, Deserialize)]
pub struct Site {
    pub ports: Vec<u16>,
    pub max_upload: Option<u64>,
}

/// The file can compute what it likes, within limits, but can reach nothing that it is not given.
pub fn read(path: &Path, cores: usize) -> esh::Result<Config> {
    let mut scheme = Interpreter::builder().time_limit(Duration::from_secs(5)).memory_limit(16 << 20).build();
    scheme.define("cores", cores)?;
    scheme.run_file(path).map(|Serde(config)| config)
}

fn main() -> esh::Result<()> {
    let default = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/config.scm");
    let path = env::args_os().nth(1).unwrap_or(default.into());
    let Config { worker_count, log, sites } =
        read(path.as_ref(), std::thread::available_parallelism()?.get())?;
    println!("{worker_count} workers, logging: {log:?}");
    for (name, Site { ports, max_upload }) in sites {
        println!("{name} on {ports:?}, uploads up to {max_upload:?}");
    }
    Ok(())
}
