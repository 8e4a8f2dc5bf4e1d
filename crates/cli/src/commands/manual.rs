//! Shell completions and man pages, made from the definitions of the arguments.

use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use daymark::{Error, Result};

use super::Context;
use crate::Arguments;

/// Print the script that completes this command in a shell
#[derive(Args)]
pub struct Completions {
    /// The shell that is to read it
    shell: Shell,
}

/// Write the man pages, one for each command
#[derive(Args)]
pub struct Man {
    /// Where to write them, such as ~/.local/share/man/man1
    folder: PathBuf,
}

impl Completions {
    pub fn run(self, context: &mut Context) -> Result<()> {
        // The generator panics if it cannot write, as when a pipe is closed.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "daymark", &mut script);
        context.output.print(&String::from_utf8_lossy(&script))
    }
}

impl Man {
    pub fn run(self, context: &mut Context) -> Result<()> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), &self.folder))
            .map_err(Error::io(&self.folder))?;
        context.output.summarise(format_args!("Wrote the man pages to {}.", self.folder.display()));
        Ok(())
    }
}
