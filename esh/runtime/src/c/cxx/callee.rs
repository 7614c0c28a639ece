//! Chooses among the overloads of a name.

use std::borrow::Cow;
use std::ptr;

use esh_glue::cxx;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::class::Route;
use super::overload::{Group, Overload, Slot};
use super::rank::{self, Argument, Rank, Tier};
use super::request;
use crate::c::call::ByValue;
use crate::c::module::Module;
use crate::c::{Form, Interned, Kind};
use crate::{Error, ErrorKind, FromValue, Result, Runtime, Thread, TypeId, Value};

/// How many candidates an error lists.
const MAX_LISTED: usize = 16;
/// How many lists of argument types a callee remembers. Each call looks through them.
const MAX_REMEMBERED: usize = 64;

/// The overloads of a name, as one procedure.
pub struct Callee {
    pub(super) name: Box<str>,
    /// What the importer calls it: a name, `.method`, `new TYPE` or an operator. It is empty if only the declared
    /// overloads count.
    pub(super) request: Box<str>,
    pub(super) groups: Vec<&'static Group>,
    /// The import that its name was found in.
    pub(super) home: Option<&'static Module>,
    pub(super) purpose: Purpose,
    /// Whether it is one use of a macro with `static` variables, which can have only one instance.
    pub(super) is_use: bool,
    pub(super) choices: boxcar::Vec<(Keys, Option<Choice>)>,
    /// What the compiler has made, by the request.
    pub(super) instances: Mutex<FxHashMap<String, &'static Overload>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Function,
    /// It is called on an object, which a static member ignores.
    Method,
    /// An operator with an operand whose overloads are the compiler's to find.
    OpenOperator,
    /// The constructors that convert implicitly, which get no help from others.
    Conversion,
}

/// All that the choice of an overload depends on, of one argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    /// An integer that an `int` holds.
    Int,
    /// A fixnum that it does not.
    Long,
    /// `#f`.
    False,
    /// What `c-by-value` gives for a pointer of this type.
    ByValue(TypeId),
    /// Any other value of this type.
    Of(TypeId),
}

pub(super) type Keys = SmallVec<[Key; 6]>;

/// How an argument gets to a thunk.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// As it would to any function of C.
    Plain,
    /// As the address of its base, which is at this offset.
    Base(usize),
    /// The same, once it has been lent.
    Lent(usize),
    /// As the number that `c-by-value` has given a type.
    Number,
    /// By way of more work.
    Converted,
}

/// An overload, and how arguments of certain types get to it.
#[derive(Clone)]
pub(super) struct Choice {
    pub overload: &'static Overload,
    /// How many arguments it ignores: a static member does the receiver.
    pub skipped: usize,
    pub passes: SmallVec<[Pass; 6]>,
}

pub(super) struct Candidate {
    pub overload: &'static Overload,
    ranks: Vec<Rank>,
}

pub(super) enum Verdict {
    Best(Candidate),
    Ambiguous(Vec<Candidate>),
    None,
}

impl Key {
    /// The type of the values that have it.
    pub fn type_id(self) -> TypeId {
        match self {
            Self::Int | Self::Long => TypeId::FIXNUM,
            Self::False => TypeId::BOOLEAN,
            Self::ByValue(_) => TypeId::C_BY_VALUE,
            Self::Of(id) => id,
        }
    }

    /// It is absent for a value whose content matters.
    #[inline]
    pub fn of(value: Value) -> Option<Self> {
        Some(match (value.as_fixnum(), value.type_id()) {
            (Some(integer), _) if i32::try_from(integer).is_ok() => Self::Int,
            (Some(_), _) => Self::Long,
            _ if value == Value::FALSE => Self::False,
            (_, TypeId::PAIR | TypeId::VECTOR | TypeId::BIGNUM | TypeId::CXX_MOVED) => return None,
            (_, TypeId::C_BY_VALUE) => Self::ByValue(value.to::<ByValue>()?.pointer().type_id()),
            (_, id) => Self::Of(id),
        })
    }
}

impl Pass {
    fn of(thread: &Thread, value: Value, slot: Slot, is_kept: bool) -> Self {
        if value.is(TypeId::C_BY_VALUE) && slot.target().is_none() {
            return Self::Number;
        }
        let form = thread.pointer_metaobject(value.type_id()).map(|ty| ty.form);
        let (Some(record), Argument::Pointer { pointee, is_moved: false }) =
            (slot.record(), Argument::of(thread, value))
        else {
            let is_marked = [TypeId::OUT, TypeId::C_BY_VALUE, TypeId::CXX_MOVED].contains(&value.type_id());
            let is_null = value == Value::FALSE && !slot.takes_temporary();
            return if is_marked || slot.record().is_some() && !is_null {
                Self::Converted
            } else {
                Self::Plain
            };
        };
        match (Route::between(pointee, record).and_then(|route| route.offset()), form) {
            (Some(0), Some(Form::Foreign | Form::Single)) => Self::Plain,
            (Some(offset), _) if !is_kept || form == Some(Form::Foreign) => Self::Base(offset),
            (Some(offset), _) => Self::Lent(offset),
            _ => Self::Converted,
        }
    }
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
    pub(super) fn new(name: &str, request: &str, groups: Vec<&'static Group>, purpose: Purpose) -> Self {
        Self {
            name: name.into(),
            home: None,
            request: request.into(),
            groups,
            purpose,
            is_use: false,
            choices: boxcar::Vec::new(),
            instances: Mutex::default(),
        }
    }

    pub(super) fn keep(self, runtime: &Runtime) -> &'static Self {
        Interned::keep(&runtime.cxx.callees, self).get()
    }

    pub(in crate::c) fn value(&'static self) -> Value {
        Value::typed(TypeId::CXX_FUNCTION, ptr::from_ref(self) as usize)
    }

    pub(super) fn overloads(&self) -> impl Iterator<Item = &'static Overload> {
        let is_wanted =
            |overload: &&Overload| self.purpose != Purpose::Conversion || overload.description.converts;
        self.groups.iter().flat_map(|&group| &group.overloads).filter(is_wanted)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.iter().all(|group| group.overloads.is_empty() && group.templates.is_empty())
    }

    fn skipped(&self, has_receiver: bool) -> usize {
        usize::from(self.purpose == Purpose::Method && !has_receiver)
    }

    /// The groups that have a template for `count` arguments.
    fn open_groups(&self, count: usize) -> impl Iterator<Item = &&'static Group> {
        let accepts = move |template: &cxx::Template| {
            let count = (count - self.skipped(template.has_receiver)) as u32;
            template.least <= count && template.most.is_none_or(|most| count <= most)
        };
        self.groups.iter().filter(move |group| group.templates.iter().any(accepts))
    }

    pub(super) fn has_templates(&self, count: usize) -> bool {
        self.open_groups(count).next().is_some()
    }

    /// Each value with its parameter, and whether it is the receiver; nothing if their numbers differ.
    fn paired<'a>(
        &self,
        overload: &'a Overload,
        values: &'a [Value],
    ) -> Option<impl Iterator<Item = (Value, Slot, bool)> + use<'a>> {
        let values = Some(&values[self.skipped(overload.description.has_receiver)..])
            .filter(|values| overload.accepts(values.len()))?;
        let pairs = values.iter().zip(&overload.prototype.parameters).enumerate();
        Some(pairs.map(|(position, (&value, &slot))| {
            (value, slot, position == 0 && overload.description.has_receiver)
        }))
    }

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
    fn decide(&self, thread: &Thread, values: &[Value]) -> std::result::Result<&'static Overload, Error> {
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

    fn choice(&self, thread: &Thread, overload: &'static Overload, values: &[Value]) -> Choice {
        let pairs = self.paired(overload, values).into_iter().flatten();
        let passes = pairs
            .map(|(value, slot, is_receiver)| {
                Pass::of(thread, value, slot, !is_receiver && overload.may_keep(slot))
            })
            .collect();
        Choice { overload, skipped: self.skipped(overload.description.has_receiver), passes }
    }

    /// The choice for `values`, if there is one.
    #[inline]
    pub(super) fn find(&self, thread: &Thread, values: &[Value]) -> Option<Cow<'_, Choice>> {
        let matches = |keys: &Keys| {
            keys.len() == values.len()
                && keys.iter().zip(values).all(|(&key, &value)| Some(key) == Key::of(value))
        };
        if let Some((_, (_, choice))) = self.choices.iter().find(|(_, (keys, _))| matches(keys)) {
            return choice.as_ref().map(Cow::Borrowed);
        }
        let choice = self.decide(thread, values).ok().map(|overload| self.choice(thread, overload, values));
        let keys = values.iter().map(|&value| Key::of(value)).collect::<Option<Keys>>();
        if let Some(keys) = keys.filter(|_| self.choices.count() < MAX_REMEMBERED) {
            self.choices.push((keys, choice.clone()));
        }
        choice.map(Cow::Owned)
    }

    /// The same, or an error that lists the candidates.
    #[inline]
    pub(super) fn choose(&self, thread: &Thread, values: &[Value]) -> Result<Cow<'_, Choice>> {
        self.find(thread, values).map_or_else(|| self.choose_again(thread, values).map(Cow::Owned), Ok)
    }

    /// A later import may have helped, and 0 may have been meant as NULL.
    #[cold]
    fn choose_again(&self, thread: &Thread, values: &[Value]) -> Result<Choice> {
        let error = match self.decide(thread, values) {
            Ok(overload) => return Ok(self.choice(thread, overload, values)),
            Err(error) => error,
        };
        let takes_null = |overload: &&Overload| {
            let is_null = |value: Value, slot: Slot| {
                value == Value::fixnum(0) && !slot.is_reference() && matches!(slot.ty.kind, Kind::Pointer(_))
            };
            self.paired(overload, values).is_some_and(|mut pairs| {
                pairs.all(|(value, slot, _)| {
                    is_null(value, slot) || rank::rank(thread, value, slot, true).is_some()
                })
            })
        };
        match self.overloads().filter(takes_null).collect::<Vec<_>>()[..] {
            [only] => Ok(self.choice(thread, only, values)),
            _ => Err(error),
        }
    }
}

fn listing(head: String, candidates: Vec<String>) -> Error {
    let lines = candidates.iter().take(MAX_LISTED).map(|candidate| format!("\n  {candidate}"));
    let rest =
        candidates.len().checked_sub(MAX_LISTED + 1).map(|others| format!("\n  and {} more", others + 1));
    let intro = if candidates.is_empty() { "" } else { "; the candidates are:" };
    Error::new(ErrorKind::Type, format!("{head}{intro}{}", lines.chain(rest).collect::<String>()))
}

impl FromValue for &'static Callee {
    const EXPECTED: &'static str = "a C++ function";

    fn from_value(value: Value) -> Option<Self> {
        // SAFETY: only `Callee::value` makes this type word, from an interned callee.
        value.is(TypeId::CXX_FUNCTION).then(|| unsafe { &*(value.payload() as *const Callee) })
    }
}
