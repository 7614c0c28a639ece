//! Finds the state that a file's macros share with its code.
//!
//! Run from source, the two take turns in one process. Compiled, the macros have all run before any of the code does, so
//! neither would see what the other changes. A change is a `set!` of a variable, or a call that has it as the first
//! argument of a setter or of a procedure whose name ends in `!`.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytecode::{Binary, GlobalName, Home, Instruction, Procedure, Register, Ternary};
use crate::error::Result;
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
    Variable(&'a GlobalName),
    Closure(u32),
    Setter,
}

/// What some code does to top-level variables by itself.
#[derive(Default)]
struct Effects<'a> {
    reads: Vec<&'a GlobalName>,
    changes: Vec<&'a GlobalName>,
    defines: Vec<&'a GlobalName>,
}

/// The procedures of top levels, whose effects count for the code that mentions them.
#[derive(Default)]
struct Procedures<'a>(FxHashMap<&'a GlobalName, Effects<'a>>);

impl<'a> Procedures<'a> {
    /// Adds the effects of `code` and of the closures that it makes, and learns those that it only defines.
    fn survey(&mut self, code: &'a Procedure, effects: &mut Effects<'a>) {
        let (mut registers, mut defined) = (FxHashMap::<Register, Content>::default(), FxHashSet::default());
        let global = |index: u32| &code.globals[index as usize];
        for &instruction in &code.code {
            let at = |register: Register| registers.get(&register).copied();
            let (mut result, mut changed) = (None, None);
            match instruction {
                Instruction::Global { index, .. } => {
                    effects.reads.push(global(index));
                    result = Some(Content::Variable(global(index)));
                }
                Instruction::Closure { index, .. } => result = Some(Content::Closure(index)),
                Instruction::Move { from, .. } => result = at(from),
                Instruction::SetGlobal { index, .. } => effects.changes.push(global(index)),
                Instruction::DefineGlobal { from, index } if let Some(Content::Closure(child)) = at(from) => {
                    let mut own = Effects::default();
                    self.survey(&code.procedures[child as usize], &mut own);
                    self.0.insert(global(index), own);
                    defined.insert(child);
                }
                Instruction::DefineGlobal { index, .. } => effects.defines.push(global(index)),
                Instruction::Binary { operation: Binary::SetCar | Binary::SetCdr, left: object, .. }
                | Instruction::Ternary {
                    operation: Ternary::VectorSet | Ternary::BytevectorSet,
                    first: object,
                    ..
                } => changed = at(object),
                Instruction::Call { callee, count: 1.., .. }
                | Instruction::TailCall { callee, count: 1.. } => match at(callee) {
                    Some(Content::Variable(called)) if called.name.as_str() == "setter" => {
                        result = Some(Content::Setter)
                    }
                    Some(Content::Variable(called)) if !called.name.written().ends_with('!') => {}
                    Some(Content::Variable(_) | Content::Setter) => changed = at(callee + 1),
                    Some(Content::Closure(_)) | None => {}
                },
                _ => {}
            }
            if let Some(Content::Variable(variable)) = changed {
                effects.changes.push(variable);
            }
            for register in instruction.writes() {
                registers.remove(&register);
                registers.extend(result.map(|content| (register, content)));
            }
        }
        let others = (0..).zip(&code.procedures).filter(|(index, _)| !defined.contains(index));
        others.for_each(|(_, child)| self.survey(child, effects));
    }

    /// The effects of `code` and of all the procedures that it may come to call.
    fn reach(&mut self, code: &'a Procedure) -> Effects<'a> {
        let (mut effects, mut seen, mut next) = (Effects::default(), FxHashSet::default(), 0);
        self.survey(code, &mut effects);
        while let Some(&read) = effects.reads.get(next) {
            if let Some(called) = self.0.get(read).filter(|_| seen.insert(read)) {
                effects.reads.extend(&called.reads);
                effects.changes.extend(&called.changes);
            }
            next += 1;
        }
        effects.changes.retain(|changed| matches!(changed.home, Home::Environment(_)));
        effects
    }
}

/// Refuses a file that would not do compiled what it does from source. `libraries` are the bodies of those that are loaded.
pub(super) fn check<'a>(events: &'a [Event], libraries: impl Iterator<Item = &'a Procedure>) -> Result<()> {
    if !events.iter().any(|event| matches!(event, Event::Expansion(..))) {
        return Ok(());
    }
    let mut procedures = Procedures::default();
    libraries.for_each(|body| procedures.survey(body, &mut Effects::default()));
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
                let effects = procedures.reach(code);
                if let Some(variable) = effects.reads.iter().find(|read| by_code.contains(*read)) {
                    return refuse(span, variable, "this macro", "code");
                }
                by_macros.extend(effects.changes);
            }
            Event::Form(code, span) => {
                let effects = procedures.reach(code);
                if let Some(variable) = effects.reads.iter().find(|read| by_macros.contains(*read)) {
                    return refuse(span, variable, "this code", "a macro");
                }
                if effects.reads.iter().any(|read| by_code.contains(read)) {
                    by_code.extend(effects.defines);
                }
                by_code.extend(effects.changes);
            }
        }
    }
    Ok(())
}
