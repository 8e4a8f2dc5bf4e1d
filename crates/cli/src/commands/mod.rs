//! The subcommands, one to a file.

mod dedup;
mod eval;
mod explain;
mod export;
mod find;
mod footage;
mod guide;
mod identify;
mod import;
mod learn;
mod list;
mod manual;
mod method;
mod rank;
mod remove;
mod serve;
mod show;

use std::path::PathBuf;

use clap::Subcommand;
use daymark::{Catalog, Result};

use crate::output::Output;

/// What every command is given.
pub struct Context {
    /// The catalog's path or URL.
    pub catalog: PathBuf,
    pub output: Output,
}

impl Context {
    /// The catalog, which must exist.
    pub fn open_catalog(&self) -> Result<Catalog> {
        Catalog::open(&self.catalog)
    }
}

#[derive(Subcommand)]
pub enum Command {
    Learn(learn::Learn),
    Find(find::Find),
    Guide(guide::Guide),
    Pack(guide::Pack),
    Rank(rank::Rank),
    Dedup(dedup::Dedup),
    Explain(explain::Explain),
    Eval(eval::Eval),
    Identify(identify::Identify),
    List(list::List),
    Show(show::Show),
    Remove(remove::Remove),
    Restore(remove::Restore),
    Export(export::Export),
    Import(import::Import),
    Serve(serve::Serve),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Learn(command) => command.run(context),
            Self::Find(command) => command.run(context),
            Self::Guide(command) => command.run(context),
            Self::Pack(command) => command.run(context),
            Self::Rank(command) => command.run(context),
            Self::Dedup(command) => command.run(context),
            Self::Explain(command) => command.run(context),
            Self::Eval(command) => command.run(context),
            Self::Identify(command) => command.run(context),
            Self::List(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Remove(command) => command.run(context),
            Self::Restore(command) => command.run(context),
            Self::Export(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::Serve(command) => command.run(context),
            Self::Completions(command) => command.run(context),
            Self::Man(command) => command.run(context),
        }
    }
}
