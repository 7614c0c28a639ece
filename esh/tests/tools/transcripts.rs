//! The sessions that the manual shows. What follows a prompt is typed, and the rest must be what comes back, where `…`
//! stands for anything. A block that starts with `$ esh` starts a session, and one that starts with a prompt goes on.

use crate::terminal::Terminal;
use crate::{esh, folder};

const PROMPTS: [&str; 5] = ["esh> ", "debug> ", "debug 2> ", " ... ", "   ... "];

fn matches(pattern: &str, text: &str) -> bool {
    match pattern.split_once('…') {
        None => pattern == text,
        Some((first, rest)) => text.strip_prefix(first).is_some_and(|text| {
            text.char_indices()
                .map(|(start, _)| start)
                .chain([text.len()])
                .any(|start| matches(rest, &text[start..]))
        }),
    }
}

fn replay(page: &str) {
    let blocks: Vec<_> =
        page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
    let files: Vec<_> =
        blocks.iter().filter_map(|&(kind, text)| Some((kind.split_once("file=")?.1, text))).collect();
    let is_session =
        |text: &&str| text.starts_with("$ esh") || PROMPTS.iter().any(|prompt| text.starts_with(prompt));
    let transcript = String::from_iter(blocks.iter().map(|&(_, text)| text).filter(is_session));
    let (folder, sessions) = (folder(&files), Vec::from_iter(transcript.split("$ esh").skip(1)));
    assert!(!sessions.is_empty());
    for session in sessions {
        let (arguments, expected) = session.split_once('\n').unwrap();
        let mut terminal =
            Terminal::start(esh(&folder, &Vec::from_iter(arguments.split_whitespace())), "dumb");
        let mut answered = 0;
        let mut wait = |terminal: &mut Terminal| {
            let is_asking = |text: &str| {
                PROMPTS.iter().find(|prompt| text[answered..].ends_with(&format!("\n{prompt}"))).copied()
            };
            while is_asking(&terminal.text()).is_none() && terminal.read() {}
            let text = terminal.text();
            let end = text.len() - is_asking(&text).map_or(0, str::len);
            answered = text.len();
            text[..end].to_owned()
        };
        for line in
            expected.lines().filter_map(|line| PROMPTS.iter().find_map(|prompt| line.strip_prefix(prompt)))
        {
            wait(&mut terminal);
            terminal.press(&format!("{line}\n"));
        }
        let printed = wait(&mut terminal);
        assert!(matches(expected, &printed), "esh{arguments} printed:\n{printed}");
    }
}

#[test]
fn the_tutorial_is_true() {
    replay(include_str!("../../../docs/tutorial.md"));
}

#[test]
fn the_page_on_the_debugger_is_true() {
    replay(include_str!("../../../docs/debugger.md"));
}
