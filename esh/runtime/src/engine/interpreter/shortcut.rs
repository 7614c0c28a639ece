//! Shortcuts: for each instruction, its operands in a fixed layout, and the quickest way that has sufficed to run it.
//!
//! One may also do the instructions that follow, such as a constant, a comparison and a jump. Those keep their own
//! shortcuts, so a jump can still lead to any of them, and where a shortcut does not apply it stops short.

use esh_front::bytecode::{Binary, Instruction, Label, Ternary, Unary};

use crate::code::{Feedback, Template};
use crate::engine::REGISTER_ARGUMENTS;
use crate::{Primitive, Racy};

/// The most instructions that one shortcut does.
const MAX_INSTRUCTIONS: Label = 3;

#[repr(C, align(8))]
pub(crate) struct Shortcut {
    pub(super) way: Racy<Way>,
    /// For a conditional jump, the truth at which it jumps.
    pub(super) when: bool,
    /// Where the result goes, or else the register that is stored or tested.
    pub(super) to: u16,
    /// The first operand, or an index into one of the template's tables.
    pub(super) left: u16,
    /// The second operand, the number of arguments, or the signed distance of a jump.
    pub(super) right: u16,
}

/// Declares the ways. Each of the second kind is for an operation, and has a twin that loads a constant first. Each of the
/// third is two others in a row.
macro_rules! ways {
    ($($way:ident),*; $($operation:ident / $twin:ident),*; $($pair:ident = $first:ident + $second:ident),*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(u8)]
        pub(super) enum Way { $($way,)* $($operation, $twin,)* $($pair,)* }

        impl Way {
            fn followed_by(self, next: Self) -> Option<Self> {
                match (self, next) {
                    $((Self::Constant, Self::$operation) => Some(Self::$twin),)*
                    $((Self::$first, Self::$second) => Some(Self::$pair),)*
                    _ => None,
                }
            }
        }
    };
}

// The ways that start with `If` include the conditional jump after their test.
ways! {
    General, Move, Constant, Global, SetGlobal, Captured, CurrentClosure, Closure, Unbox, SetBox, Jump, Branch, Loop, Repeat,
    Call, CallLeaf, TailCall, Return, Car, Cdr, SetCar, SetCdr, VectorLength, BytevectorRef, IfNull, IfPair, IfZero, IfSymbol;
    Add / ConstantAdd, Subtract / ConstantSubtract, Multiply / ConstantMultiply, Quotient / ConstantQuotient,
    Remainder / ConstantRemainder, Modulo / ConstantModulo, And / ConstantAnd,
    AddReals / ConstantAddReals, SubtractReals / ConstantSubtractReals, MultiplyReals / ConstantMultiplyReals,
    DivideReals / ConstantDivideReals, IfEqual / ConstantIfEqual, IfLess / ConstantIfLess, IfGreater / ConstantIfGreater,
    IfLessOrEqual / ConstantIfLessOrEqual, IfGreaterOrEqual / ConstantIfGreaterOrEqual,
    IfLessReals / ConstantIfLessReals, IfGreaterReals / ConstantIfGreaterReals, IfEq / ConstantIfEq, IfEqv / ConstantIfEqv,
    Cons / ConstantCons, VectorRef / ConstantVectorRef, VectorSet / ConstantVectorSet, RecordRef / ConstantRecordRef;
    MoveMove = Move + Move, GlobalMove = Global + Move, MoveRepeat = Move + Repeat, AddRepeat = Add + Repeat,
    MultiplyMultiplyReals = MultiplyReals + MultiplyReals, MultiplyAddReals = MultiplyReals + AddReals,
    MultiplySubtractReals = MultiplyReals + SubtractReals, SubtractAddReals = SubtractReals + AddReals
}

impl Shortcut {
    pub(crate) fn new(label: Label, instruction: Instruction) -> Self {
        let [to, left, right] = operands(label, instruction).unwrap_or_default();
        Self {
            way: Racy::new(Way::General),
            when: matches!(instruction, Instruction::JumpIfTrue { .. }),
            to,
            left,
            right,
        }
    }

    /// Has the instruction run in the general way.
    pub(crate) fn close(&self) {
        self.way.set(Way::General);
    }
}

/// Nothing if they do not fit, or the instruction has no shortcut.
fn operands(label: Label, instruction: Instruction) -> Option<[u16; 3]> {
    let distance =
        |target: Label| i16::try_from(i64::from(target) - i64::from(label)).ok().map(i16::cast_unsigned);
    Some(match instruction {
        Instruction::Constant { to, index }
        | Instruction::Global { to, index }
        | Instruction::Closure { to, index }
        | Instruction::SetGlobal { from: to, index } => [to, index.try_into().ok()?, 0],
        Instruction::Move { to, from: left }
        | Instruction::Captured { to, index: left }
        | Instruction::Unbox { to, cell: left }
        | Instruction::SetBox { from: to, cell: left }
        | Instruction::Unary { to, operand: left, .. }
        | Instruction::Ternary { to, first: left, .. } => [to, left, 0],
        Instruction::Binary { to, left, right, .. }
        | Instruction::Call { to, callee: left, count: right } => [to, left, right],
        Instruction::TailCall { callee, count } => [0, callee, count],
        Instruction::CurrentClosure { to } | Instruction::Return { from: to } => [to, 0, 0],
        Instruction::Jump { target } => [0, 0, distance(target)?],
        Instruction::JumpIfFalse { test, target } | Instruction::JumpIfTrue { test, target } => {
            [test, 0, distance(target)?]
        }
        Instruction::Loop => [0; 3],
        _ => return None,
    })
}

/// Suits the shortcut at `label` to the feedback, and also the one before, which may include it.
#[cold]
pub(super) fn choose(template: &Template, label: Label) {
    for label in label.saturating_sub(1)..=label {
        if template.feedback[label as usize].get().visits == Feedback::WARM {
            let own = way(template, label).unwrap_or(Way::General);
            let has_next = template.procedure.code[label as usize].falls_through();
            let joint = has_next.then(|| own.followed_by(way(template, label + 1)?)).flatten();
            template.shortcuts[label as usize].way.set(joint.unwrap_or(own));
            if (label..label + MAX_INSTRUCTIONS).any(|label| template.overridden_at(label).is_some()) {
                template.shortcuts[label as usize].close();
            }
        }
    }
}

fn way(template: &Template, label: Label) -> Option<Way> {
    let code = &template.procedure.code;
    let (instruction, next) = (code[label as usize], code.get(label as usize + 1).copied());
    operands(label, instruction)?;
    let is_tested = |result: u16| match next {
        Some(jump @ (Instruction::JumpIfFalse { test, .. } | Instruction::JumpIfTrue { test, .. })) => {
            test == result && operands(label + 1, jump).is_some()
        }
        _ => false,
    };
    Some(match instruction {
        Instruction::Move { .. } => Way::Move,
        Instruction::Constant { .. } => Way::Constant,
        Instruction::Global { .. } => Way::Global,
        Instruction::SetGlobal { .. } => Way::SetGlobal,
        Instruction::Captured { .. } => Way::Captured,
        Instruction::CurrentClosure { .. } => Way::CurrentClosure,
        Instruction::Closure { .. } => Way::Closure,
        Instruction::Unbox { .. } => Way::Unbox,
        Instruction::SetBox { .. } => Way::SetBox,
        Instruction::Jump { target } if target <= label => Way::Repeat,
        Instruction::Jump { .. } => Way::Jump,
        Instruction::JumpIfFalse { .. } | Instruction::JumpIfTrue { .. } => Way::Branch,
        Instruction::Loop => Way::Loop,
        Instruction::Call { count, .. } => {
            match template.callee(label).and_then(|callee| callee.to::<&Primitive>()) {
                Some(Primitive { leaf: Some(_), arity, .. })
                    if usize::from(count) <= REGISTER_ARGUMENTS && arity.accepts(count.into()) =>
                {
                    Way::CallLeaf
                }
                _ => Way::Call,
            }
        }
        Instruction::TailCall { .. } => Way::TailCall,
        Instruction::Return { .. } => Way::Return,
        Instruction::Unary { operation, to, .. } => match operation {
            Unary::Car => Way::Car,
            Unary::Cdr => Way::Cdr,
            Unary::VectorLength => Way::VectorLength,
            _ if !is_tested(to) => return None,
            Unary::IsNull => Way::IfNull,
            Unary::IsPair => Way::IfPair,
            Unary::IsZero => Way::IfZero,
            Unary::IsSymbol => Way::IfSymbol,
            _ => return None,
        },
        Instruction::Binary { operation, to, .. } => {
            binary(operation, template.feedback[label as usize].get(), is_tested(to))?
        }
        Instruction::Ternary { operation: Ternary::VectorSet, .. } => Way::VectorSet,
        Instruction::Ternary { operation: Ternary::RecordRef, .. } => Way::RecordRef,
        _ => return None,
    })
}

fn binary(operation: Binary, feedback: Feedback, is_tested: bool) -> Option<Way> {
    let has_reals = feedback.flags & (Feedback::LEFT_FLONUM | Feedback::RIGHT_FLONUM) != 0;
    Some(match (operation, has_reals) {
        (Binary::Add, false) => Way::Add,
        (Binary::Subtract, false) => Way::Subtract,
        (Binary::Multiply, false) => Way::Multiply,
        (Binary::Add, true) => Way::AddReals,
        (Binary::Subtract, true) => Way::SubtractReals,
        (Binary::Multiply, true) => Way::MultiplyReals,
        (Binary::Divide, true) => Way::DivideReals,
        (Binary::Quotient, _) => Way::Quotient,
        (Binary::Remainder, _) => Way::Remainder,
        (Binary::Modulo, _) => Way::Modulo,
        (Binary::BitwiseAnd, _) => Way::And,
        (Binary::Cons, _) => Way::Cons,
        (Binary::SetCar, _) => Way::SetCar,
        (Binary::SetCdr, _) => Way::SetCdr,
        (Binary::VectorRef, _) => Way::VectorRef,
        (Binary::BytevectorRef, _) => Way::BytevectorRef,
        _ if !is_tested => return None,
        (Binary::Equal, false) => Way::IfEqual,
        (Binary::Less, false) => Way::IfLess,
        (Binary::Greater, false) => Way::IfGreater,
        (Binary::LessOrEqual, false) => Way::IfLessOrEqual,
        (Binary::GreaterOrEqual, false) => Way::IfGreaterOrEqual,
        (Binary::Less, true) => Way::IfLessReals,
        (Binary::Greater, true) => Way::IfGreaterReals,
        (Binary::Eq, _) => Way::IfEq,
        (Binary::Eqv, _) => Way::IfEqv,
        _ => return None,
    })
}
