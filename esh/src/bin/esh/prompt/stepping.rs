//! Decides at which steps a program stops: breakpoints, and `,step`, `,next` and `,finish`.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use esh_front::Span;
use esh_front::bytecode::{Instruction, Label, Moment, Procedure};
use esh_runtime::tools::{LiveFrame, Step};

/// Where a breakpoint is. Code that is loaded or defined again later has it too.
pub enum Place {
    /// The start of each procedure of this name.
    Procedure(String),
    /// A line of the file with this name, or with this path if there is one.
    Line { name: String, path: Option<PathBuf>, line: usize },
}

#[derive(Default)]
enum Mode {
    #[default]
    Run,
    /// To the next expression. A breakpoint may be the reason.
    Into(Option<usize>),
    /// Past the expression at `label`, in the frame of this age.
    Over { age: usize, procedure: Arc<Procedure>, label: Label },
    /// To a frame that is older than this.
    Out { age: usize },
}

#[derive(Default)]
pub struct Stepper {
    mode: RefCell<Mode>,
    breakpoints: RefCell<Vec<(usize, Place)>>,
    last_number: Cell<usize>,
}

/// Why a program stops at a step.
pub enum Reason {
    Breakpoint(usize),
    Stepping,
}

fn span_at(procedure: &Procedure, label: Label) -> Option<&Span> {
    procedure.spans.get(label as usize)?.as_ref()
}

/// The steps before expressions, each with its line.
fn steps(procedure: &Procedure) -> impl Iterator<Item = (Label, usize)> {
    let labels = (0..).zip(&procedure.code).filter(|(_, own)| **own == Instruction::Step(Moment::Before));
    labels.filter_map(|(label, _)| Some((label, span_at(procedure, label)?.line())))
}

fn covers(procedure: &Procedure, line: usize) -> bool {
    let last = |span: &Span| Span { start: span.end.saturating_sub(1), ..span.clone() }.line();
    procedure.source.as_ref().is_some_and(|span| (span.line()..=last(span)).contains(&line))
}

/// Whether control has been at `earlier` each time that it comes to `label`, since any loop last began a turn.
fn precedes(procedure: &Procedure, earlier: Label, label: Label) -> bool {
    let is_between = |target: Label| (earlier + 1..=label).contains(&target);
    let is_outside = |source: &Label| !(earlier..label).contains(source);
    let jumps = (0..)
        .zip(&procedure.code)
        .filter(|(source, _)| is_outside(source))
        .filter_map(|(_, own)| own.target());
    !jumps.chain(procedure.clauses.iter().map(|clause| clause.start)).any(is_between)
}

impl Place {
    /// `NAME` or `FILE:LINE`.
    pub fn parse(text: &str) -> Self {
        match text
            .rsplit_once(':')
            .and_then(|(name, line)| Some((name.trim_matches('"'), line.parse().ok()?)))
        {
            Some((name, line)) => {
                Self::Line { name: name.to_owned(), path: Path::new(name).canonicalize().ok(), line }
            }
            None => Self::Procedure(text.to_owned()),
        }
    }

    /// A line's breakpoint is at the first step that a pass over it comes to; if it has none, the next line's.
    fn is_at(&self, step: &Step) -> bool {
        let procedure = &**step.procedure;
        match (self, step.moment, span_at(procedure, step.label)) {
            (Self::Procedure(name), Moment::Entered, _) => {
                procedure.name.as_ref().is_some_and(|own| own.as_str() == name)
            }
            (Self::Line { name, path, line }, Moment::Before, Some(span)) => {
                let own = span.line();
                let is_next = || {
                    covers(procedure, *line)
                        && !procedure.procedures.iter().any(|inner| covers(inner, *line))
                        && !steps(procedure).any(|(_, other)| (*line..own).contains(&other))
                };
                let is_repeated = |(earlier, other)| {
                    other == own && earlier < step.label && precedes(procedure, earlier, step.label)
                };
                let file = Path::new(span.source.name());
                (own == *line || own > *line && is_next())
                    && !steps(procedure).any(is_repeated)
                    && (file.ends_with(name) || path.is_some() && file.canonicalize().ok() == *path)
            }
            _ => false,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Procedure(name) => out.write_str(name),
            Self::Line { name, line, .. } => write!(out, "{name}:{line}"),
        }
    }
}

impl Stepper {
    pub fn run(&self) {
        self.mode.take();
    }

    pub fn step_into(&self) {
        self.mode.replace(Mode::Into(None));
    }

    pub fn step_over(&self, frame: &LiveFrame) {
        self.mode.replace(Mode::Over {
            age: frame.age,
            procedure: frame.procedure.clone(),
            label: frame.label,
        });
    }

    pub fn step_out(&self, frame: &LiveFrame) {
        self.mode.replace(Mode::Out { age: frame.age });
    }

    /// Whether any step might stop the program.
    pub fn is_watching(&self) -> bool {
        !matches!(*self.mode.borrow(), Mode::Run) || !self.breakpoints.borrow().is_empty()
    }

    /// Gives the number of the new breakpoint.
    pub fn add(&self, place: Place) -> usize {
        self.last_number.update(|number| number + 1);
        self.breakpoints.borrow_mut().push((self.last_number.get(), place));
        self.last_number.get()
    }

    /// Removes one breakpoint or all, and says whether there was any.
    pub fn remove(&self, number: Option<usize>) -> bool {
        self.breakpoints
            .borrow_mut()
            .extract_if(.., |(own, _)| number.is_none_or(|number| number == *own))
            .count()
            > 0
    }

    pub fn list(&self) -> Vec<String> {
        self.breakpoints
            .borrow()
            .iter()
            .map(|(number, place)| format!("breakpoint {number} at {place}"))
            .collect()
    }

    pub fn reason_to_stop(&self, step: &Step) -> Option<Reason> {
        let hit =
            self.breakpoints.borrow().iter().find(|(_, place)| place.is_at(step)).map(|&(number, _)| number);
        match (step.moment, hit) {
            // The parameters are in their places only at the first expression.
            (Moment::Entered, Some(_)) => _ = self.mode.replace(Mode::Into(hit)),
            (_, Some(number)) => return Some(Reason::Breakpoint(number)),
            _ => {}
        }
        let is_before = step.moment == Moment::Before;
        let stops = match &*self.mode.borrow() {
            _ if step.moment == Moment::Entered => false,
            Mode::Run => false,
            Mode::Into(Some(number)) if is_before => return Some(Reason::Breakpoint(*number)),
            Mode::Into(_) => is_before,
            Mode::Out { age } | Mode::Over { age, .. } if step.age() != *age => step.age() > *age,
            // Another procedure in the frame is one that it has tail-called, or else the next top-level form.
            Mode::Out { .. } => is_before && step.procedure.source.is_none() && step.label == 0,
            Mode::Over { procedure, .. } if !Arc::ptr_eq(procedure, step.procedure) => {
                is_before && step.procedure.source.is_none()
            }
            Mode::Over { procedure, label, .. } => is_before && !is_part(procedure, step.label, *label),
        };
        stops.then_some(Reason::Stepping)
    }
}

/// Whether the step at `label` is for a part of the expression whose own step is at `whole`.
fn is_part(procedure: &Procedure, label: Label, whole: Label) -> bool {
    let spans = span_at(procedure, label).zip(span_at(procedure, whole));
    label > whole && spans.is_some_and(|(part, whole)| whole.start <= part.start && part.end <= whole.end)
}
