//! A folder to run the command in.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use daymark::{Image, Photo};
use serde_json::Value;
use tempfile::TempDir;

pub const DAYMARK: &str = env!("CARGO_BIN_EXE_daymark");

pub struct Workspace(TempDir);

/// What a command did.
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub errors: Vec<String>,
}

impl Workspace {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn save(&self, name: &str, image: &Image) {
        self.write(name, Photo::encode(name, image).unwrap().bytes());
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env_remove("DAYMARK_CATALOG");
        command
    }

    /// `daymark` with these arguments, in which `samples/` is the project's.
    pub fn command(&self, arguments: &str) -> Command {
        let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let mut command = self.program(DAYMARK);
        command
            .args(arguments.split(' ').map(|it| if it.starts_with("samples/") { project.join(it) } else { it.into() }));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// The JSON lines of a command that must succeed.
    pub fn json(&self, arguments: &str) -> Vec<Value> {
        let ran = self.run(&format!("{arguments} --json"));
        assert_eq!(ran.code, Some(0), "{arguments}: {:?}", ran.errors);
        ran.lines()
    }
}

impl Ran {
    pub fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            out: text(output.stdout),
            errors: text(output.stderr).lines().map(String::from).collect(),
        }
    }
}

/// One text field of each line.
pub fn each<'a>(lines: &'a [Value], field: &str) -> Vec<&'a str> {
    lines.iter().map(|line| line[field].as_str().unwrap()).collect()
}
