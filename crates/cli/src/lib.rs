//! The `daymark` command: arguments, progress and printing, over the library.
//!
//! It is a library so that the Python package can ship the same command.

mod commands;
mod output;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Parser;
use daymark::{Error, Result};

use crate::commands::{Command, Context};
use crate::output::Output;

/// The system's allocator hands frame-sized blocks back at once, and every frame would fault its pages in again.
/// The Python module gets this one too, by linking this crate.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Learn a landmark from one photo, then find or identify it in photos and video.
#[derive(Parser)]
#[command(name = "daymark", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// The catalog: a file, or a postgres:// URL
    #[arg(long, global = true, help_heading = COMMON, value_name = "FILE|URL", default_value = "daymark.db")]
    #[arg(env = "DAYMARK_CATALOG", hide_env_values = true)]
    catalog: PathBuf,

    /// Print JSON Lines instead of a table
    #[arg(long, global = true, help_heading = COMMON)]
    json: bool,

    /// How many threads to work on [default: one for each core]
    #[arg(long, global = true, help_heading = COMMON, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

const COMMON: &str = "Options of every command";

/// More than any machine's cores, and few enough to start at once.
const MAX_THREADS: usize = 1024;

/// Runs the command line, whose first word is the program's name, and gives its exit code.
///
/// It takes over the process: it sets signal handlers, and exits by itself after `--help` or a usage error.
pub fn run(command_line: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments { command, catalog, json, threads } = Arguments::parse_from(command_line);
    let mut context = Context { catalog, output: Output::new(json) };
    let outcome = start_threads(threads).and_then(|()| command.run(&mut context));
    context.output.finish(outcome)
}

fn start_threads(threads: Option<NonZeroUsize>) -> Result<()> {
    let Some(threads) = threads else { return Ok(()) };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get().min(MAX_THREADS));
    pool.build_global().map_err(|cause| Error::Invalid(format!("cannot start {threads} threads: {cause}")))
}
