//! Reads from top-level bytecode what it defines, and what each definition and the rest of it mention.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::built_in::{WRAPPING, only_reads};
use crate::bytecode::{Constant, GlobalName, Home, Instruction, Procedure, Register};
use crate::expand::CompiledTemplate;
use crate::world::World;
use crate::{Datum, EnvironmentId, Host, Symbol};

/// What some code and the procedures in it mention.
#[derive(Clone, Default)]
pub struct Mentions {
    /// The variables that it reads or assigns, and the primitives that it has integrated.
    pub variables: Vec<GlobalName>,
    /// Whether it may hand out a literal that can be changed.
    pub has_literal: bool,
    /// Whether it assigns a local variable, which a closure may have captured.
    pub sets_locals: bool,
}

/// How a variable comes by its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// It is an atom, a record type or a procedure that captures nothing.
    Fixed,
    /// It is that of another variable.
    Alias,
    /// It is a literal that can be changed.
    Literal,
    /// Code computes it, so it may be anything that the code can reach or make.
    Computed,
}

#[derive(Clone)]
pub struct Definition {
    pub value: Value,
    pub mentions: Arc<Mentions>,
}

/// Reads code, and gathers what counts whether or not that ever runs.
pub struct Surveyor<'a> {
    pub world: &'a mut World,
    pub host: &'a mut dyn Host,
    pub assigned: Vec<GlobalName>,
    /// The names in templates.
    pub spelled: FxHashSet<Symbol>,
}

/// What a register is known to hold.
#[derive(Clone, Copy)]
enum Content<'a> {
    Variable(&'a GlobalName),
    Literal,
}

fn can_change(datum: &Datum) -> bool {
    !matches!(datum, Datum::Opaque(_)) && datum.has_identity()
}

impl<'a> Surveyor<'a> {
    pub fn new(world: &'a mut World, host: &'a mut dyn Host) -> Self {
        Self { world, host, assigned: Vec::new(), spelled: FxHashSet::default() }
    }

    /// What `global` stands for while it is unbound.
    pub fn inherited(&mut self, global: &GlobalName) -> Option<GlobalName> {
        let Home::Environment(number) = global.home else { return None };
        Some(self.world.inherited(EnvironmentId(number), global.name.as_str(), self.host)?.global)
    }

    /// Whether `global` is a built-in procedure whose name passes `test`, and its top level defines no such name.
    fn is_built_in(&mut self, global: &GlobalName, test: impl Fn(&str) -> bool) -> bool {
        let is_own = matches!(global.home, Home::Environment(number)
            if self.world.environment(EnvironmentId(number)).definitions.contains_key(&global.name.clone().into()));
        let meant = self.inherited(global).filter(|_| !is_own).unwrap_or_else(|| global.clone());
        matches!(meant.home, Home::Primitive | Home::BuiltIn) && test(meant.name.as_str())
    }

    /// The definitions that `code` makes, and what the part of it that computes mentions.
    pub fn top_level(&mut self, code: &Procedure) -> (Vec<(GlobalName, Definition)>, Mentions) {
        let targets: FxHashSet<_> =
            code.code.iter().filter_map(|step| Some(step.target()? as usize)).collect();
        let (mut definitions, mut computed, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for (label, instruction) in code.code.iter().enumerate() {
            others.push(label);
            let Instruction::DefineGlobal { from, index } = *instruction else { continue };
            let global = code.globals[index as usize].clone();
            let is_straight =
                |(_, run): &(_, Range<usize>)| run.clone().all(|at| !targets.contains(&(at + 1)));
            match plain_value(code, label, from).filter(is_straight) {
                Some((value, run)) => {
                    others.truncate(others.len() - run.len() - 1);
                    definitions
                        .push((global, Definition { value, mentions: Arc::new(self.mentions(code, run)) }));
                }
                None => computed.push(global),
            }
        }
        let active = self.mentions(code, others);
        // Values that one piece of code computes may have parts in common.
        let variables = [&active.variables[..], &computed].concat();
        let shared =
            Definition { value: Value::Computed, mentions: Arc::new(Mentions { variables, ..active }) };
        definitions.extend(computed.into_iter().map(|global| (global, shared.clone())));
        (definitions, active)
    }

    /// The code that gives the procedure of a macro, as the definition of that.
    pub fn transformer(&mut self, code: &Procedure) -> Definition {
        let is_fixed = code.code.iter().all(|instruction| match *instruction {
            Instruction::Global { index, .. } => {
                self.is_built_in(&code.globals[index as usize], |name| WRAPPING.contains(&name))
            }
            Instruction::Closure { index, .. } => code.procedures[index as usize].captures.is_empty(),
            Instruction::Constant { index, .. } => {
                matches!(code.constants[index as usize], Constant::Lifted { .. })
            }
            Instruction::Call { callee, .. } | Instruction::TailCall { callee, .. } => {
                code.code.iter().any(|other| matches!(*other, Instruction::Global { to, .. } if to == callee))
            }
            Instruction::Move { .. } | Instruction::Return { .. } => true,
            _ => false,
        });
        let mentions = Arc::new(self.mentions(code, 0..code.code.len()));
        Definition { value: if is_fixed { Value::Fixed } else { Value::Computed }, mentions }
    }

    fn mentions(&mut self, code: &Procedure, labels: impl IntoIterator<Item = usize>) -> Mentions {
        let mut mentions = Mentions::default();
        self.scan(&[code], &mut labels.into_iter(), &mut mentions, &mut FxHashSet::default());
        mentions
    }

    /// Adds what the last of the procedures `nest` mentions at `labels`, and the procedures that it makes there.
    fn scan(
        &mut self,
        nest: &[&Procedure],
        labels: &mut dyn Iterator<Item = usize>,
        mentions: &mut Mentions,
        seen: &mut FxHashSet<*const Procedure>,
    ) {
        use Instruction::*;
        let code = nest[nest.len() - 1];
        // Each content has the label at which it was loaded, and each target that of the first jump to it.
        let mut registers = FxHashMap::<Register, (Content, usize)>::default();
        let (mut jumps, mut literal_count) = (FxHashMap::default(), 0);
        for label in labels {
            if let Some(&jump) = jumps.get(&label) {
                registers.retain(|_, (_, loaded)| *loaded < jump);
            }
            let instruction = code.code[label];
            let provisional = code.provisional_at(label as u32);
            mentions.variables.extend(provisional.map(|call| code.globals[call.global as usize].clone()));
            let (mut content, mut inner, mut primitive) = (None, None, None);
            match instruction {
                Global { index, .. } => {
                    mentions.variables.push(code.globals[index as usize].clone());
                    content = Some(Content::Variable(&code.globals[index as usize]));
                }
                SetGlobal { index, .. } => {
                    mentions.variables.push(code.globals[index as usize].clone());
                    self.assigned.push(code.globals[index as usize].clone());
                }
                Closure { index, .. } => inner = Some((0, index)),
                Constant { index, .. } => match &code.constants[index as usize] {
                    &self::Constant::Lifted { levels, index } => inner = Some((levels, index)),
                    self::Constant::Datum(Datum::Opaque(object))
                        if let Some(template) = object.get::<CompiledTemplate>() =>
                    {
                        template.each_name(&mut |name| _ = self.spelled.insert(name.clone()))
                    }
                    self::Constant::Datum(datum) if can_change(datum) => {
                        literal_count += 1;
                        content = Some(Content::Literal);
                    }
                    _ => {}
                },
                SetBox { .. } => mentions.sets_locals = true,
                Unary { operation, .. } => primitive = Some(operation.name()),
                Binary { operation, .. } => primitive = Some(operation.name()),
                Ternary { operation, .. } => primitive = Some(operation.name()),
                Call { callee, count, .. } | TailCall { callee, count } => {
                    let is_literal = |at: &_| matches!(registers.remove(at), Some((Content::Literal, _)));
                    let lent = (callee + 1..=callee + count).filter(is_literal).count();
                    if let Some((Content::Variable(called), _)) = registers.remove(&callee)
                        && lent > 0
                        && self.is_built_in(called, only_reads)
                    {
                        literal_count -= lent;
                    }
                }
                _ => {}
            }
            mentions
                .variables
                .extend(primitive.map(|name| GlobalName { home: Home::Primitive, name: name.into() }));
            instruction.target().map(|target| *jumps.entry(target as usize).or_insert(label));
            for register in instruction.writes() {
                registers.remove(&register);
                registers.extend(content.map(|content| (register, (content, label))));
            }
            if let Some((levels, index)) = inner {
                let around = &nest[..nest.len() - levels as usize];
                let child = &*around[around.len() - 1].procedures[index as usize];
                if seen.insert(ptr::from_ref(child)) {
                    self.scan(&[around, &[child]].concat(), &mut (0..child.code.len()), mentions, seen);
                }
            }
        }
        mentions.has_literal |= literal_count > 0;
    }
}

/// What the definition at `label` takes from `register`, and the instructions that load that, unless it is computed.
fn plain_value(code: &Procedure, label: usize, register: Register) -> Option<(Value, Range<usize>)> {
    use Instruction::*;
    // The variables of a `define-values` may share what the first is given.
    if matches!(code.code.get(label + 1), Some(DefineGlobal { .. })) {
        return None;
    }
    let (value, length) = match code.code[..label] {
        [.., last] if last.writes().ne([register]) => return None,
        [.., Closure { index, .. }] if code.procedures[index as usize].captures.is_empty() => {
            (Value::Fixed, 1)
        }
        [.., Constant { index, .. }] => match &code.constants[index as usize] {
            self::Constant::Datum(Datum::Opaque(_)) => return None,
            self::Constant::Datum(datum) if can_change(datum) => (Value::Literal, 1),
            _ => (Value::Fixed, 1),
        },
        [.., Global { .. }] => (Value::Alias, 1),
        [.., Global { index, .. }, Constant { .. }, Constant { .. }, Call { count: 2, .. }]
            if code.globals[index as usize]
                == (GlobalName { home: Home::Primitive, name: "%make-record-type".into() }) =>
        {
            (Value::Fixed, 4)
        }
        _ => return None,
    };
    Some((value, label - length..label))
}
