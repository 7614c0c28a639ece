//! The help of each program, and what is derived from it.

use std::process::Command;

use crate::{ESH, assert_has, folder, piped};

const PROGRAMS: [(&str, &str); 2] = [("esh", ESH), ("ix", env!("CARGO_BIN_EXE_ix"))];

fn printed(program: &str, arguments: &[&str], input: &str) -> String {
    let (folder, mut command) = (folder(&[]), Command::new(program));
    command.args(arguments).current_dir(&folder);
    piped(command, input).1
}

#[test]
fn each_option_of_a_help_is_taken_and_reaches_the_manual_and_the_shells() {
    for (name, program) in PROGRAMS {
        let help = printed(program, &["--help"], "");
        assert_has(&help, &["Usage:", "Options:", &format!("Examples:\n  {name} ")]);
        assert_eq!(printed(program, &["--version"], ""), format!("{name} {}\n", env!("CARGO_PKG_VERSION")));
        let manual = printed(program, &["--manual"], "").replace("\\-", "-");
        assert_has(&manual, &[".TH ", ".SH NAME", ".SH SYNOPSIS", ".SH OPTIONS", ".SH EXAMPLES"]);
        let [bash, zsh, fish] =
            ["bash", "zsh", "fish"].map(|shell| printed(program, &["--completions", shell], ""));
        let terms = help.lines().filter(|line| line.starts_with("  -"));
        for option in terms.filter_map(|line| line.trim().split([' ', ',', '=', '[']).next()) {
            let complaint = printed(program, &[option, "--no-such-option"], "");
            assert!(!complaint.contains(&format!("invalid option '{option}'")), "{complaint}");
            assert!([&manual, &bash, &zsh].iter().all(|text| text.contains(option)), "{option}");
            assert!(fish.contains(&format!(" {} ", option.trim_start_matches('-'))), "{option}");
        }
    }
}

#[test]
fn bash_completes_options_and_their_choices() {
    let script = printed(ESH, &["--completions=bash"], "");
    let complete = |words: &str| {
        let request = format!(
            "COMP_WORDS=(esh {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _esh; echo ${{COMPREPLY[*]}}"
        );
        printed("bash", &[], &format!("{script}{request}"))
    };
    assert_eq!(complete("--tr"), "--trace-c\n");
    assert_eq!(complete("--engine = i"), "interp\n");
    assert_eq!(complete("--engine ="), "auto interp native\n");
}
