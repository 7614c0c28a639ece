//! Finds the state that a file's macros share with its code.
//!
//! Run from source, the two take turns in one process. Compiled, the macros have all run before any of the code does, so
//! neither would see what the other changes. A change is a `set!` of a variable, a call of a closure that changes what it has
//! captured, or a call with the variable as the first argument of a setter or of a procedure whose name ends in `!`.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytecode::{self, GlobalName, Home, Instruction, Procedure, Register};
use crate::error::Result;
use crate::passes::is_atom;
use crate::{Error, ErrorKind, Span};

/// What has happened to a file, in order.
pub(crate) enum Event {
    /// The transformer that this code gives has been used here.
    Expansion(Arc<Procedure>, Option<Span>),
    /// This form would have run.
    Form(Arc<Procedure>, Option<Span>),
}

/// What a register is known to hold.
#[derive(Clone, Copy)]
enum Content<'a> {
    /// The value of this variable, or a part of that.
    Variable(&'a GlobalName),
    Closure(u32),
    /// A constant that cannot be changed.
    Atom,
    Captured,
    Setter,
}

/// What some code does to top-level variables by itself.
#[derive(Default)]
struct Effects<'a> {
    reads: Vec<&'a GlobalName>,
    assigns: Vec<&'a GlobalName>,
    /// Those whose values it changes.
    mutates: Vec<&'a GlobalName>,
    defines: Vec<&'a GlobalName>,
    /// Whether it has a closure that changes what it has captured.
    has_state: bool,
}

/// What is known of the definitions of top levels.
#[derive(Default)]
struct Definitions<'a> {
    /// The effects that count for the code that mentions a variable.
    procedures: FxHashMap<&'a GlobalName, Effects<'a>>,
    /// Those whose values cannot be changed.
    immutable: FxHashSet<&'a GlobalName>,
}

impl<'a> Definitions<'a> {
    /// Adds the effects of `code` and of the closures that it makes, and learns those that it only defines.
    fn survey(&mut self, code: &'a Procedure, effects: &mut Effects<'a>) {
        use Instruction::*;
        let (mut registers, mut unseen) = (FxHashMap::<Register, Content>::default(), FxHashSet::default());
        let global = |index: u32| &code.globals[index as usize];
        effects.reads.extend(code.provisionals.iter().map(|call| global(call.global)));
        unseen.extend(0..code.procedures.len() as u32);
        for &instruction in &code.code {
            let at = |register: Register| registers.get(&register).copied();
            let (mut result, mut changed) = (None, None);
            match instruction {
                Global { index, .. } => {
                    effects.reads.push(global(index));
                    result = Some(Content::Variable(global(index)));
                }
                Closure { index, .. } => result = Some(Content::Closure(index)),
                Constant { index, .. } if is_atom(&code.constants[index as usize]) => {
                    result = Some(Content::Atom)
                }
                Captured { .. } => result = Some(Content::Captured),
                Move { from: whole, .. }
                | Unary { operation: bytecode::Unary::Car | bytecode::Unary::Cdr, operand: whole, .. }
                | Binary { operation: bytecode::Binary::VectorRef, left: whole, .. } => result = at(whole),
                SetGlobal { index, .. } => effects.assigns.push(global(index)),
                DefineGlobal { from, index } => {
                    self.define(global(index), at(from), code, effects);
                    if let Some(Content::Closure(child)) = at(from) {
                        unseen.remove(&child);
                    }
                }
                SetBox { cell: object, .. }
                | Binary {
                    operation: bytecode::Binary::SetCar | bytecode::Binary::SetCdr,
                    left: object,
                    ..
                }
                | Ternary {
                    operation: bytecode::Ternary::VectorSet | bytecode::Ternary::BytevectorSet,
                    first: object,
                    ..
                } => changed = at(object),
                Call { callee, count: 1.., .. } | TailCall { callee, count: 1.. } => match at(callee) {
                    Some(Content::Variable(called)) if called.name.as_str() == "setter" => {
                        result = Some(Content::Setter)
                    }
                    Some(Content::Variable(called)) if called.name.written().ends_with('!') => {
                        changed = at(callee + 1)
                    }
                    Some(Content::Setter) => changed = at(callee + 1),
                    _ => {}
                },
                _ => {}
            }
            match changed {
                Some(Content::Variable(variable)) => effects.mutates.push(variable),
                Some(Content::Captured) => effects.has_state = true,
                _ => {}
            }
            for register in instruction.writes() {
                registers.remove(&register);
                registers.extend(result.map(|content| (register, content)));
            }
        }
        let others = (0..).zip(&code.procedures).filter(|(index, _)| unseen.contains(index));
        others.for_each(|(_, child)| self.survey(child, effects));
    }

    /// Learns that `code` defines `variable` as `value`. A call of a closure that has state changes its variable.
    fn define(
        &mut self,
        variable: &'a GlobalName,
        value: Option<Content>,
        code: &'a Procedure,
        effects: &mut Effects<'a>,
    ) {
        self.procedures.remove(variable);
        self.immutable.remove(variable);
        self.immutable.extend(matches!(value, Some(Content::Closure(_) | Content::Atom)).then_some(variable));
        effects.defines.push(variable);
        if let Some(Content::Closure(child)) = value {
            let (child, mut own) = (&code.procedures[child as usize], Effects::default());
            self.survey(child, &mut own);
            own.assigns.extend((own.has_state && !child.captures.is_empty()).then_some(variable));
            self.procedures.insert(variable, own);
        }
    }

    /// The effects of `code` and of all the procedures that it may come to call.
    fn reach(&mut self, code: &'a Procedure) -> Effects<'a> {
        let (mut effects, mut seen, mut next) = (Effects::default(), FxHashSet::default(), 0);
        self.survey(code, &mut effects);
        while let Some(&read) = effects.reads.get(next) {
            if let Some(called) = self.procedures.get(read).filter(|_| seen.insert(read)) {
                effects.reads.extend(&called.reads);
                effects.assigns.extend(&called.assigns);
                effects.mutates.extend(&called.mutates);
            }
            next += 1;
        }
        effects.mutates.retain(|variable| {
            matches!(variable.home, Home::Environment(_)) && !self.immutable.contains(variable)
        });
        effects
    }
}

/// Refuses a file that would not do compiled what it does from source. `libraries` are the bodies of those that are loaded.
pub(super) fn check<'a>(events: &'a [Event], libraries: impl Iterator<Item = &'a Procedure>) -> Result<()> {
    if !events.iter().any(|event| matches!(event, Event::Expansion(..))) {
        return Ok(());
    }
    let mut definitions = Definitions::default();
    libraries.for_each(|body| definitions.survey(body, &mut Effects::default()));
    let (mut by_code, mut by_macros) = (FxHashSet::default(), FxHashSet::default());
    let refuse = |span: &Option<Span>, variable: &GlobalName, user: &str, changer: &str| {
        let message = format!(
            "{user} depends on `{}`, which {changer} above changes; but the macros of a compiled file \
             run before any of its code: give each side a variable of its own",
            variable.name.written()
        );
        Err(Error::new(ErrorKind::Syntax, message, span.clone()))
    };
    for event in events {
        match event {
            Event::Expansion(code, span) => {
                let effects = definitions.reach(code);
                if let Some(variable) = effects.reads.iter().find(|read| by_code.contains(*read)) {
                    return refuse(span, variable, "this macro", "code");
                }
                by_macros.extend(effects.assigns.into_iter().chain(effects.mutates));
            }
            Event::Form(code, span) => {
                let effects = definitions.reach(code);
                effects.defines.iter().for_each(|fresh| _ = by_macros.remove(fresh));
                if let Some(variable) = effects.reads.iter().find(|read| by_macros.contains(*read)) {
                    return refuse(span, variable, "this code", "a macro");
                }
                if effects.reads.iter().any(|read| by_code.contains(read)) {
                    by_code.extend(effects.defines);
                }
                by_code.extend(effects.assigns.into_iter().chain(effects.mutates));
            }
        }
    }
    Ok(())
}
