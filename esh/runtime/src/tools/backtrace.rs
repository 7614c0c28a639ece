//! Backtraces: the user's calls that are in progress, with C's among them and recursion folded.

use std::sync::Arc;

use esh_front::bytecode::{Label, Procedure};
use esh_front::{Span, Symbol};
use rustc_hash::FxHashMap;

use crate::c::Address;
use crate::code::Site;
use crate::engine::Activation;
use crate::{Thread, Value};

/// How many of the innermost and of the outermost calls a backtrace lists.
const INNERMOST: usize = 24;
const OUTERMOST: usize = 8;
/// How many frames are looked at for an error that may yet be handled. It bounds what raising costs at any depth.
const HASTY_STEPS: usize = 1000;
/// The longest cycle of calls that is folded.
const MAX_PERIOD: usize = 16;

/// A call in the user's code that was in progress.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The procedure that made the call; none for a top-level form or a nameless `lambda`.
    pub procedure: Option<Symbol>,
    /// The call.
    pub span: Span,
    /// How many times in a row the last `cycle` frames appear, up to and including this one.
    pub repeats: usize,
    /// See `repeats`.
    pub cycle: usize,
    /// Places in the C code that this call led to, and that called back. The innermost is first.
    pub c_frames: Vec<Address>,
    /// The host's function that this was a call of, if that called back.
    pub host_function: Option<Symbol>,
    /// Whether frames are left out after this one.
    pub precedes_gap: bool,
    /// The instruction that made the call.
    pub instruction: Option<(Arc<Procedure>, Label)>,
}

impl Frame {
    /// Whether it is a tail call, which has no frame on the stack.
    pub fn is_tail_call(&self) -> bool {
        self.instruction
            .as_ref()
            .is_some_and(|(procedure, label)| !procedure.code[*label as usize].falls_through())
    }

    pub(crate) fn new(procedure: Option<Symbol>, span: Span) -> Self {
        Self {
            procedure,
            span,
            repeats: 1,
            cycle: 1,
            c_frames: Vec::new(),
            host_function: None,
            precedes_gap: false,
            instruction: None,
        }
    }
}

/// The items in `start..start + period`, so many times in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub start: usize,
    pub period: usize,
    pub repeats: usize,
}

/// Divides `items` into runs, each as long as it can be.
pub fn fold<T: PartialEq>(items: &[T]) -> impl Iterator<Item = Run> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = items.get(start..).filter(|rest| !rest.is_empty())?;
        let mut best = Run { start, period: 1, repeats: 1 };
        for period in 1..=MAX_PERIOD.min(rest.len() / 2) {
            let repeats =
                1 + rest.iter().zip(&rest[period..]).take_while(|(this, next)| this == next).count() / period;
            if repeats > 1 && period * repeats > best.period * best.repeats {
                best = Run { start, period, repeats };
            }
            // No longer cycle can start with so long a run of a shorter one.
            if best.period * best.repeats > 2 * MAX_PERIOD {
                break;
            }
        }
        start += best.period * best.repeats;
        Some(best)
    })
}

/// What profiles call a procedure: its name, and where it is from.
pub(super) fn title(procedure: &Procedure) -> String {
    let name = procedure.name.as_ref().map_or("lambda", Symbol::as_str);
    match &procedure.source {
        Some(span) => format!("{name} {}:{}", span.source.name(), span.line()),
        None if procedure.name.is_none() && procedure.spans.iter().any(Option::is_some) => {
            "top level".to_owned()
        }
        None => name.to_owned(),
    }
}

/// The sites that a walk has met. The turns of a deep recursion are counted, and only a few are kept.
#[derive(Default)]
struct Trail {
    sites: Vec<Site>,
    /// For each such recursion, a position among its kept sites, and how many sites it has besides.
    omissions: Vec<(usize, usize)>,
    /// The period of the one that is being passed, and how far into a turn the walk is.
    cycle: Option<(usize, usize)>,
}

impl Trail {
    /// How often it looks for a cycle, and among how many of the last sites.
    const INTERVAL: usize = 1024;
    const WINDOW: usize = 8 * MAX_PERIOD;

    fn push(&mut self, site: Site) {
        let length = self.sites.len();
        if let (Some((period, phase)), Some((_, omitted))) = (&mut self.cycle, self.omissions.last_mut()) {
            let turn = length - *period;
            if self.sites[turn + *phase] == site {
                *phase += 1;
                if phase == period {
                    (*phase, *omitted) = (0, *omitted + *period);
                }
                return;
            }
            self.sites.extend_from_within(turn..turn + *phase);
            self.cycle = None;
        }
        self.sites.push(site);
        if let Some(start) = self
            .sites
            .len()
            .checked_sub(Self::WINDOW)
            .filter(|_| self.sites.len().is_multiple_of(Self::INTERVAL))
        {
            let window = &self.sites[start..];
            self.cycle = (1..=MAX_PERIOD)
                .find(|&period| window.starts_with(&window[period..]))
                .map(|period| (period, 0));
            self.omissions.extend(self.cycle.map(|_| (start + Self::WINDOW / 2, 0)));
        }
    }

    /// How many times a run of the kept sites repeats in truth.
    fn repeats(&self, Run { start, period, repeats }: Run) -> usize {
        let own = self
            .omissions
            .iter()
            .filter(|(position, _)| (start..start + period * repeats).contains(position));
        repeats + own.map(|(_, omitted)| omitted / period).sum::<usize>()
    }
}

impl Thread {
    /// The calls that led to the Rust or C code that is running, innermost first, and whether the last is the
    /// outermost. It is, unless they are many and there is a handler to take the error.
    pub fn backtrace(&self) -> (Vec<Frame>, bool) {
        self.backtrace_within(if self.roots.dynamic.handlers == Value::NULL {
            usize::MAX
        } else {
            HASTY_STEPS
        })
    }

    /// The same, looking at no more than so many frames.
    pub fn backtrace_within(&self, steps: usize) -> (Vec<Frame>, bool) {
        let (mut trail, mut foreign, mut room) = (Trail::default(), Vec::new(), 0..steps);
        let native = self.runtime().native.lock();
        let (mut known, table) = (FxHashMap::default(), self.runtime().sites.lock());
        let calls_at = |activation: Activation| {
            activation.site(&native).into_iter().flat_map(|site| table.with_callers(site))
        };
        self.walk(self.caller, &mut |activation| {
            match activation {
                Activation::Foreign { youngest, end } => {
                    foreign.extend(trail.cycle.is_none().then_some((trail.sites.len(), youngest, end)));
                }
                Activation::Native { return_address, .. } => {
                    let sites =
                        known.entry(return_address).or_insert_with(|| Vec::from_iter(calls_at(activation)));
                    sites.iter().for_each(|&site| trail.push(site));
                }
                _ => calls_at(activation).for_each(|site| trail.push(site)),
            }
            room.next().is_some()
        });
        drop(native);
        let (sites, is_complete) = (&trail.sites, !room.is_empty());

        let frame_at = |position: usize| {
            let (procedure, label) = table.find(sites[position])?;
            let span = procedure.spans.get(label as usize)?.clone()?;
            let frame = Frame::new(procedure.name.clone(), span);
            Some((position, Frame { instruction: Some((procedure, label)), ..frame }))
        };
        let frames_of = |run @ Run { start, period, .. }| {
            let mut frames: Vec<_> = (start..start + period).filter_map(frame_at).collect();
            let cycle = frames.len();
            frames
                .last_mut()
                .into_iter()
                .for_each(|(_, last)| (last.repeats, last.cycle) = (trail.repeats(run), cycle));
            frames
        };
        let runs: Vec<Run> = fold(sites).collect();
        let mut groups = runs.into_iter().map(frames_of).filter(|frames| !frames.is_empty());
        let mut listed = Vec::new();
        while listed.len() < INNERMOST
            && let Some(frames) = groups.next()
        {
            listed.extend(frames);
        }
        let outermost: Vec<_> = groups.by_ref().rev().take(OUTERMOST).collect();
        listed.last_mut().into_iter().for_each(|(_, last)| last.precedes_gap = groups.next().is_some());
        listed.extend(outermost.into_iter().rev().flatten());

        for (position, frame) in &mut listed {
            if let Ok(index) = foreign.binary_search_by_key(position, |&(position, ..)| position) {
                let (_, youngest, end) = foreign[index];
                match self.host_function_called_from(end) {
                    Some(name) => frame.host_function = Some(name.into()),
                    None => frame.c_frames = youngest.return_addresses(end),
                }
            }
        }
        (listed.into_iter().map(|(_, frame)| frame).collect(), is_complete)
    }
}
