//! Finds the overload that C++ would call, or says why there is none.

use std::ptr;

use super::callee::{Callee, Purpose};
use super::overload::{Overload, Slot};
use super::rank::{self, Argument, Rank, Tier};
use super::request;
use crate::{Error, ErrorKind, Thread, Value};

/// How many candidates an error lists.
const MAX_LISTED: usize = 16;

pub(super) struct Candidate {
    pub overload: &'static Overload,
    ranks: Vec<Rank>,
}

pub(super) enum Verdict {
    Best(Candidate),
    Ambiguous(Vec<Candidate>),
    None,
}

impl Candidate {
    /// Whether no argument suits `other` better, and some suits this better.
    fn beats(&self, other: &Self) -> bool {
        self.ranks != other.ranks && self.ranks.iter().zip(&other.ranks).all(|(own, others)| own <= others)
    }

    pub fn is_exact(&self) -> bool {
        self.ranks
            .iter()
            .skip(self.overload.description.has_receiver.into())
            .all(|rank| rank.0 == Tier::Exact)
    }
}

impl Callee {
    pub(super) fn candidate(
        &self,
        thread: &Thread,
        overload: &'static Overload,
        values: &[Value],
        converts: bool,
    ) -> Option<Candidate> {
        let rank = |(value, slot, is_receiver): (Value, Slot, bool)| {
            rank::rank(thread, value, slot, converts && !is_receiver)
                .filter(|_| !is_receiver || matches!(Argument::of(thread, value), Argument::Pointer { .. }))
        };
        let skipped = self.skipped(overload.description.has_receiver);
        let ranks = std::iter::repeat_n(Some(Tier::Exact.into()), skipped)
            .chain(self.paired(overload, values)?.map(rank));
        let ranks = ranks.collect::<Option<_>>()?;
        overload.refusal(values.len() - skipped).is_none().then_some(Candidate { overload, ranks })
    }

    pub(super) fn judge(
        &self,
        thread: &Thread,
        overloads: &[&'static Overload],
        values: &[Value],
    ) -> Verdict {
        let viable = |converts| {
            overloads
                .iter()
                .filter_map(|overload| self.candidate(thread, overload, values, converts))
                .collect::<Vec<_>>()
        };
        let mut candidates = viable(false);
        if self.purpose != Purpose::Conversion
            && candidates.iter().all(|candidate| candidate.ranks.iter().any(|rank| rank.0 == Tier::User))
        {
            candidates = viable(true);
        }
        // What C++ itself would call is not rivalled by what only Scheme allows.
        let is_plain = |candidate: &Candidate| candidate.ranks.iter().all(|rank| rank.0 < Tier::Loose);
        if candidates.iter().any(is_plain) {
            candidates.retain(|candidate| candidate.ranks.iter().all(|rank| rank.0 != Tier::Loose));
        }
        let unbeaten: Vec<bool> =
            candidates.iter().map(|own| !candidates.iter().any(|other| other.beats(own))).collect();
        let mut best: Vec<Candidate> = Vec::new();
        for (candidate, _) in candidates.into_iter().zip(unbeaten).filter(|&(_, is_unbeaten)| is_unbeaten) {
            // Two imports may have one header in common.
            if best.iter().all(|other| {
                other.overload.description.declaration != candidate.overload.description.declaration
            }) {
                best.push(candidate);
            }
        }
        match best.len() {
            0 | 1 => best.pop().map_or(Verdict::None, Verdict::Best),
            _ => Verdict::Ambiguous(best),
        }
    }

    /// Whether a declared overload takes `values`. An integer is no enumerator while a template may take it as it is.
    pub(super) fn suits(&self, thread: &Thread, values: &[Value]) -> bool {
        match self.judge(thread, &self.overloads().collect::<Vec<_>>(), values) {
            Verdict::None => false,
            Verdict::Best(best) if self.has_templates(values.len()) => !(best.ranks.iter().zip(values))
                .any(|(rank, value)| rank.0 == Tier::Loose && value.as_fixnum().is_some()),
            _ => true,
        }
    }

    /// The overload that C++ would call, or why there is none.
    pub(super) fn decide(
        &self,
        thread: &Thread,
        values: &[Value],
    ) -> std::result::Result<&'static Overload, Error> {
        let verdict = self.judge(thread, &self.overloads().collect::<Vec<_>>(), values);
        let is_hopeful = |overload: &Overload| {
            let hopes = |(value, slot, is_receiver): (Value, Slot, bool)| {
                rank::rank(thread, value, slot, true).is_some()
                    || !is_receiver && rank::is_hopeful(thread, value, slot)
            };
            self.paired(overload, values).is_some_and(|mut pairs| pairs.all(hopes))
        };
        let is_rival = |overload: &Overload| {
            let may_win = |(value, slot, _)| rank::may_suit_enumerator(thread, value, slot);
            self.paired(overload, values).is_some_and(|mut pairs| pairs.any(may_win)) && is_hopeful(overload)
        };
        let needs_compiler = !self.request.is_empty()
            && match &verdict {
                Verdict::Best(best) => {
                    !best.is_exact()
                        && (self.open_groups(values.len()).any(|group| !group.is_standard)
                            || self
                                .overloads()
                                .any(|other| !ptr::eq(other, best.overload) && is_rival(other)))
                }
                Verdict::Ambiguous(_) => self.has_templates(values.len()),
                Verdict::None => {
                    self.purpose == Purpose::OpenOperator
                        || self.has_templates(values.len())
                        || self.overloads().any(is_hopeful)
                }
            };
        let complaint = match needs_compiler.then(|| self.instance(thread, values)) {
            Some(Ok(overload)) => return Ok(overload),
            outcome => outcome.and_then(std::result::Result::err),
        };
        match verdict {
            Verdict::Best(best) => Ok(best.overload),
            Verdict::Ambiguous(tied) => {
                let lines = tied.iter().map(|candidate| candidate.overload.description.declaration.clone());
                let head = format!(
                    "the call with {} is ambiguous; choose with (c-by-value (c-new TYPE x)) or c-cast",
                    request::describe(thread, values)
                );
                Err(listing(head, lines.collect()))
            }
            Verdict::None => Err(self.mismatch(thread, values, complaint)),
        }
    }

    #[cold]
    fn mismatch(&self, thread: &Thread, values: &[Value], complaint: Option<String>) -> Error {
        let declared =
            self.overloads().map(|overload| match overload.refusal(overload.prototype.parameters.len()) {
                Some(reason) => format!("{} (not imported: {reason})", overload.description.declaration),
                None => overload.description.declaration.clone(),
            });
        let templates = self
            .groups
            .iter()
            .flat_map(|group| &group.templates)
            .map(|template| template.declaration.clone());
        let omitted = self
            .groups
            .iter()
            .flat_map(|group| &group.omitted)
            .map(|(own, reason)| format!("{own} (not imported: {reason})"));
        let complaint = complaint.map_or(String::new(), |complaint| format!(": {complaint}"));
        let lines = declared.chain(templates.filter(|own| !own.ends_with("(...)"))).chain(omitted).collect();
        listing(format!("no overload takes {}{complaint}", request::describe(thread, values)), lines)
    }
}

fn listing(head: String, candidates: Vec<String>) -> Error {
    let lines = candidates.iter().take(MAX_LISTED).map(|candidate| format!("\n  {candidate}"));
    let rest =
        candidates.len().checked_sub(MAX_LISTED + 1).map(|others| format!("\n  and {} more", others + 1));
    let intro = if candidates.is_empty() { "" } else { "; the candidates are:" };
    Error::new(ErrorKind::Type, format!("{head}{intro}{}", lines.chain(rest).collect::<String>()))
}
