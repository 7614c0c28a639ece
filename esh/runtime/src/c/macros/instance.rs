//! Macros that have no tree. Each call goes to a function that the macro was compiled to: one that the glue
//! carries, if it takes the arguments without loss, and else one that is compiled for exactly their types.

use esh_glue::{Entity, Scalar, Wrapper};

use super::Definition;
use super::evaluate::Evaluation;
use super::reading::compiled_takes_no_type;
use crate::c::call::ByValue;
use crate::c::module::{Module, split_state};
use crate::c::{Destination, Kind, Type};
use crate::dispatch::CALL;
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// A function that a macro has been compiled to.
pub(super) struct Instance {
    /// Those of the arguments that it was first called with.
    types: Vec<Type>,
    ty: Type,
    /// It is pinned.
    function: Value,
}

impl Instance {
    /// Whether it takes `values` of these other types without loss.
    fn takes(&self, types: &[Type], values: &[Value]) -> bool {
        let Kind::Function(function) = self.ty.kind else { return false };
        let fits = |position: usize| {
            let (parameter, argument) = (function.parameters[position].ty, types[position]);
            match parameter.kind {
                Kind::Pointer(_) if values[position] == Value::FALSE => true,
                Kind::Scalar(_) if argument.size() > parameter.size().max(self.types[position].size()) => {
                    false
                }
                _ => takes(parameter, argument),
            }
        };
        types.len() == self.types.len() && (0..types.len()).all(fits)
    }
}

impl Definition {
    pub(super) fn call_instance(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        let mut evaluation = Evaluation::new(thread, self, arguments);
        let (mut types, mut values) = (Vec::new(), Vec::new());
        for (position, &value) in arguments.iter().enumerate() {
            if value.is(TypeId::C_TYPE) {
                return Err(compiled_takes_no_type(position, value));
            }
            let operand = evaluation.parameter(position)?;
            types.push(evaluation.type_of(operand)?);
            values.push(if value.to::<ByValue>().is_some() {
                evaluation.export_exactly(operand)?
            } else {
                value
            });
            evaluation.keep(values[position]);
        }
        let known = self.known_instance(&self.instances.lock(), &types, &values)?;
        let function = match known {
            Some(function) => function,
            None => {
                let (module, wrapper) = self.find_instance(evaluation.thread, &types)?;
                let function =
                    module.compiled_function(evaluation.thread, &self.name, &wrapper, self.is_use)?;
                evaluation.thread.runtime().pin(function);
                let ty = module.ty(wrapper.ty)?;
                let mut instances = self.instances.lock();
                // Another thread may have been quicker.
                self.known_instance(&instances, &types, &values)?.unwrap_or_else(|| {
                    instances.push(Instance { types, ty, function });
                    function
                })
            }
        };
        let call = evaluation
            .thread
            .method(function, CALL)
            .ok_or_else(|| Error::wrong_type("a procedure", function))?;
        call(evaluation.thread, function, &values)
    }

    /// The function that these arguments go to, if there is one yet. A use with `static` variables keeps to its first.
    fn known_instance(
        &self,
        instances: &[Instance],
        types: &[Type],
        values: &[Value],
    ) -> Result<Option<Value>> {
        match instances.iter().find(|own| own.types == types) {
            None if let Some(first) = instances.first().filter(|_| self.is_use) => {
                let refusal = || Error::new(ErrorKind::Type, split_state(&self.spell_call(&first.types)));
                first.takes(types, values).then_some(Some(first.function)).ok_or_else(refusal)
            }
            known => Ok(known.map(|own| own.function)),
        }
    }

    fn spell_call(&self, types: &[Type]) -> String {
        format!("{}({})", self.name, Vec::from_iter(types.iter().map(Type::to_string)).join(", "))
    }

    fn find_instance(&self, thread: &mut Thread, types: &[Type]) -> Result<(&'static Module, Wrapper)> {
        let mut fitting = Vec::new();
        for wrapper in &self.description.instances {
            if let Kind::Function(function) = self.module.ty(wrapper.ty)?.kind
                && function.parameters.len() == types.len()
            {
                let pairs = || function.parameters.iter().map(|parameter| parameter.ty).zip(types);
                if pairs().all(|(parameter, argument)| takes(parameter, *argument)) {
                    fitting.push((
                        pairs().filter(|(parameter, argument)| !parameter.is_compatible(argument)).count(),
                        wrapper,
                    ));
                }
            }
        }
        match fitting.into_iter().min_by_key(|(conversions, _)| *conversions) {
            Some((_, wrapper)) => Ok((self.module, wrapper.clone())),
            None => self.compile(thread, types),
        }
    }

    fn compile(&self, thread: &mut Thread, types: &[Type]) -> Result<(&'static Module, Wrapper)> {
        let call = self.spell_call(types);
        let failure = |reason: String| {
            let cure = format!("ix --instantiate '{call}'");
            let message = format!(
                "this macro must be compiled for its arguments, which takes its header, libclang and cc, or else {cure} beforehand: {reason}"
            );
            Error::new(ErrorKind::Import, message)
        };
        let module = thread.runtime().import_instance(&[self.module], &call).map_err(failure)?;
        let wrapper = match module.glue().declaration(&self.name)?.map(|declaration| declaration.entity) {
            Some(Entity::Macro(mut compiled)) => compiled.instances.pop(),
            _ => None,
        };
        let wrapper = wrapper.filter(|wrapper| !module.departs_from(self.module, wrapper));
        Ok((module, wrapper.ok_or_else(|| failure("its header has changed".to_owned()))?))
    }
}

/// Whether a parameter is of the same kind as an argument. The call still checks an integer's range.
fn takes(parameter: Type, argument: Type) -> bool {
    match (parameter.kind, argument.kind) {
        (_, Kind::Scalar(Scalar::LongDouble)) => parameter.kind == argument.kind,
        (Kind::Scalar(parameter), Kind::Scalar(argument)) => parameter.is_integer() == argument.is_integer(),
        (Kind::Pointer(pointee), Kind::Pointer(source)) => {
            Destination { ty: parameter, pointee }.accepts(source)
        }
        (Kind::Record(_), Kind::Pointer(source)) => parameter.is_compatible(&source),
        _ => parameter.is_compatible(&argument),
    }
}
