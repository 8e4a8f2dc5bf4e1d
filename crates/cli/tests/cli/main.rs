//! The `daymark` command, run as its users run it.

mod bad_input;
mod durability;
mod everyday;
mod footage;
mod guide;
mod hard_cases;
mod manual;
mod neural;
mod studies;
mod survey;
mod workspace;
