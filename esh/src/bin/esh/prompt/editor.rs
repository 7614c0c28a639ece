//! The line editor, and what it is told of Scheme: when a form is whole, how to indent, what matches, what comes next.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::PathBuf;
use std::{env, fs, io};

use esh_runtime::Thread;
use esh_runtime::primitives::port::flush_standard_output;
use esh_runtime::tools::wants_colour;
use etcetera::BaseStrategy;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hint, Hinter};
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{
    Cmd, ColorMode, CompletionType, ConditionalEventHandler, Config, Context, Event, EventContext,
    EventHandler, KeyCode, KeyEvent, Modifiers, RepeatCount,
};

use super::brackets::Brackets;
use super::input::{Line, complain, is_incomplete, put, terminal_width};
use super::{Scope, complete, describe};

const HISTORY_ENTRIES: usize = 10_000;
const INDENTATION: &str = "  ";

pub struct Editor {
    editor: rustyline::Editor<Helper, FileHistory>,
    history: Option<PathBuf>,
}

fn history_file() -> Option<PathBuf> {
    let usual = || Some(etcetera::choose_base_strategy().ok()?.state_dir()?.join("esh/history"));
    // A program may change its folder.
    let path = std::path::absolute(env::var_os("ESH_HISTORY").map(PathBuf::from).or_else(usual)?).ok()?;
    fs::create_dir_all(path.parent()?).ok().map(|()| path)
}

impl Editor {
    pub fn new() -> Option<Self> {
        let colour = if wants_colour(&io::stdout()) { ColorMode::Enabled } else { ColorMode::Disabled };
        let config = Config::builder().completion_type(CompletionType::List).color_mode(colour);
        let config = config.completion_show_all_if_ambiguous(true).max_history_size(HISTORY_ENTRIES).ok()?;
        let (mut editor, history) = (rustyline::Editor::with_config(config.build()).ok()?, history_file());
        editor.bind_sequence(
            KeyEvent(KeyCode::Enter, Modifiers::NONE),
            EventHandler::Conditional(Box::new(Indenter)),
        );
        editor.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        // There is none at first, and a session can do without.
        history.iter().for_each(|path| _ = editor.load_history(path));
        Some(Self { editor, history })
    }

    /// The thread must be away meanwhile, so that others can collect garbage.
    pub fn read(&mut self, prompt: &str, scope: Scope) -> Line {
        // The editor clears the line that it starts on. This moves on to the next only if that has text.
        put(&format!("{:1$}\r", "", terminal_width()));
        let _ = flush_standard_output();
        self.editor.set_helper(Some(Helper {
            scope,
            shows_hints: wants_colour(&io::stdout()),
            is_finished: Cell::new(false),
        }));
        match self.editor.readline(&(prompt, format!("\x1b[1;32m{prompt}\x1b[0m"))) {
            Ok(text) => {
                if !text.trim().is_empty() && self.editor.add_history_entry(&text).is_ok() {
                    // Each entry is saved at once, since C may end the process at the next.
                    self.history.iter().for_each(|path| _ = self.editor.append_history(path));
                }
                Line::Text(text)
            }
            Err(ReadlineError::Interrupted) => Line::Cancelled,
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                complain("What was typed is not UTF-8.");
                Line::Cancelled
            }
            Err(_) => Line::End,
        }
    }
}

/// Makes Enter start an indented line inside a form that is still open.
struct Indenter;

impl ConditionalEventHandler for Indenter {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let before = Brackets::of(&context.line()[..context.pos()]);
        (before.open_string.is_none() && is_incomplete(context.line()))
            .then(|| Cmd::Insert(1, format!("\n{}", INDENTATION.repeat(before.open.len()))))
    }
}

struct Helper {
    scope: Scope,
    /// Without colour a hint would look like what has been typed.
    shows_hints: bool,
    /// Whether the line is being drawn for the last time.
    is_finished: Cell<bool>,
}

/// Runs `ask` on the thread that is waiting for the editor.
fn with_thread<T>(ask: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    // SAFETY: a current thread is alive, and is not used while it waits.
    unsafe { Thread::current().as_mut() }?.enter(|thread| Ok(ask(thread))).ok()
}

impl rustyline::Helper for Helper {}

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(with_thread(|thread| complete::candidates(thread, &self.scope, line, cursor)).unwrap_or_default())
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_incomplete(context.input()) {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

/// How the procedure that is being called is declared.
struct Signature(String);

impl Hint for Signature {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for Helper {
    type Hint = Signature;

    fn hint(&self, line: &str, cursor: usize, _: &Context) -> Option<Signature> {
        let brackets = Brackets::of(line);
        let is_between_operands =
            cursor == line.len() && line.ends_with(' ') && brackets.open_string.is_none();
        let head = brackets.head(line).filter(|_| self.shows_hints && is_between_operands)?;
        let signature = with_thread(|thread| describe::signature(thread, self.scope.environment, head))??;
        Some(Signature(format!("  ; {signature}")))
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, cursor: usize) -> Cow<'l, str> {
        match Brackets::of(line).partner(cursor).filter(|_| !self.is_finished.get()) {
            Some(at) => {
                format!("{}\x1b[1;7m{}\x1b[0m{}", &line[..at], &line[at..=at], &line[at + 1..]).into()
            }
            None => line.into(),
        }
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        format!("\x1b[2m{hint}\x1b[0m").into()
    }

    /// A line is drawn again while a bracket is marked, and once more to take the mark away.
    fn highlight_char(&self, line: &str, cursor: usize, kind: CmdKind) -> bool {
        self.is_finished.set(kind == CmdKind::ForcedRefresh);
        !self.is_finished.get() && Brackets::of(line).partner(cursor).is_some()
    }
}
