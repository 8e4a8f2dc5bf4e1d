//! The `daymark` program.

fn main() -> std::process::ExitCode {
    daymark_cli::run(std::env::args_os()).into()
}
