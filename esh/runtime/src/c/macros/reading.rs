//! Chooses among a macro's trees. `(t)-x * y` groups one way if `t` is a type and another if it is a value, so the
//! importer parses it for both, and the arguments of each call decide.

use smallvec::SmallVec;

use super::Definition;
use super::operand::misuse;
use crate::{Error, Result, Thread, TypeId, Value};

impl Definition {
    /// The macro as it reads with these arguments. A string that names a type is that type, where it can be one.
    pub(super) fn reading_for(
        &'static self,
        thread: &mut Thread,
        arguments: &[Value],
    ) -> Result<&'static Self> {
        let mut is_type = |value: &Value| {
            value.is(TypeId::C_TYPE) || value.is(TypeId::STRING) && thread.c_type(*value).is_ok()
        };
        let types: SmallVec<[u32; 4]> = (self.readings.iter())
            .filter_map(|(types, _)| if let [only] = types[..] { Some(only) } else { None })
            .filter(|&position| arguments.get(position as usize).is_some_and(&mut is_type))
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
}

pub(super) fn compiled_takes_no_type(position: usize, ty: Value) -> Error {
    Error::wrong_argument(position, "a value, since this macro is compiled,", ty)
}
