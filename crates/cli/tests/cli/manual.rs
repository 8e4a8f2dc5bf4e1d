//! Completions and man pages follow the arguments.

use crate::workspace::Workspace;

#[test]
fn every_shell_completes_commands_and_options() {
    let work = Workspace::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let ran = work.run(&format!("completions {shell}"));
        assert!(ran.code == Some(0) && ran.out.contains("identify") && ran.out.contains("min-score"), "{shell}");
    }
}

#[test]
fn each_command_has_a_man_page() {
    let work = Workspace::new();
    assert_eq!(work.run("man pages/man1").code, Some(0));
    assert!(work.read("pages/man1/daymark.1").contains(r"daymark\-find(1)"));
    let find = work.read("pages/man1/daymark-find.1");
    assert!(find.contains(r"\-\-min\-score") && find.contains("DAYMARK_CATALOG"), "{find}");
}
