//! Chooses among a macro's trees. `(t)-x * y` groups one way if `t` is a type and another if it is a value, so the
//! importer parses it for both, and the arguments of each call decide.

use esh_glue::{Binary, Node, NodeIndex};
use smallvec::SmallVec;

use super::Definition;
use super::arithmetic::compare;
use super::evaluate::Evaluation;
use super::operand::misuse;
use crate::c::pointer::Pointer;
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

impl Definition {
    /// The macro as it reads with these arguments. A string that names a type is that type, where it cannot be text.
    pub(super) fn reading_for(
        &'static self,
        thread: &mut Thread,
        arguments: &[Value],
    ) -> Result<&'static Self> {
        let mut is_type = |position: u32, value: Value| {
            value.is(TypeId::C_TYPE)
                || value.is(TypeId::STRING) && self.rules_out_text(position) && thread.c_type(value).is_ok()
        };
        let types: SmallVec<[u32; 4]> = (self.ambiguous_positions())
            .filter(|&position| {
                arguments.get(position as usize).is_some_and(|&value| is_type(position, value))
            })
            .collect();
        let Some(first) = types.first().map(|&first| first as usize) else { return Ok(self) };
        match self.readings.iter().find(|(own, _)| own[..] == types[..]) {
            Some((_, reading)) if !reading.description.needs_compiler() => Ok(reading),
            None if !self.description.needs_compiler() => {
                Err(misuse("it cannot take types for all of these arguments at once"))
            }
            _ => Err(compiled_takes_no_type(first, arguments[first])),
        }
    }

    /// Those of the arguments that may be types or values.
    fn ambiguous_positions(&self) -> impl Iterator<Item = u32> {
        self.readings.iter().filter_map(|(types, _)| if let [only] = types[..] { Some(only) } else { None })
    }

    /// Whether text makes no sense for this argument: the macro would call it or take it for a number, or give the
    /// address before it or compare that with a number, as the test for a sign `(t)-1 < 0` would.
    fn rules_out_text(&self, position: u32) -> bool {
        let nodes = &self.description.nodes;
        let is_it = |index: NodeIndex| nodes[index as usize] == Node::Parameter(position);
        let is_integer = |index: NodeIndex| matches!(nodes[index as usize], Node::Integer(..));
        let is_before_it = |node: &Node| {
            matches!(*node, Node::Binary(Binary::Subtract, left, right)
                if is_it(left) && matches!(nodes[right as usize], Node::Integer(_, 1..)))
        };
        let misuses = |node: &Node| match *node {
            Node::Call(callee, _) => is_it(callee),
            Node::Binary(Binary::Add | Binary::Subtract, ..) => false,
            Node::Binary(operator, left, right) if compare(operator, None).is_some() => {
                is_before_it(&nodes[left as usize]) && is_integer(right)
            }
            Node::Binary(_, left, right) => is_it(left) || is_it(right),
            _ => false,
        };
        let result = match nodes.last() {
            Some(Node::Sequence(statements)) => statements.last().map(|&last| &nodes[last as usize]),
            root => root,
        };
        result.is_none_or(is_before_it) || nodes.iter().any(misuses)
    }
}

impl Evaluation<'_> {
    /// Refuses a pointer that has left an argument which was taken for text, but may have been meant as a type.
    pub fn check_offset(&mut self, pointer: Pointer) -> Result<()> {
        let Pointer { address, bounds, .. } = pointer;
        if !self.is_dry
            && !(bounds.start..=bounds.end).contains(&address)
            && let Some(&(position, _)) = self.copies.iter().find(|(_, copy)| copy.address == bounds.start)
            && self.definition.ambiguous_positions().any(|own| own as usize == position)
            && let Ok(ty) = self.thread.c_type(self.arguments[position])
        {
            let message = format!(
                "an offset leaves the string in argument {}; for a cast, pass (c-type \"{ty}\")",
                position + 1
            );
            return Err(Error::new(ErrorKind::Range, message));
        }
        Ok(())
    }
}

pub(super) fn compiled_takes_no_type(position: usize, ty: Value) -> Error {
    Error::wrong_argument(position, "a value, since this macro is compiled,", ty)
}
