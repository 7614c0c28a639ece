//! Macros that have no tree. Each call goes to a function that the macro was compiled to: one that the glue
//! carries, if it takes the arguments without loss, and else one that is compiled for exactly their types.

use esh_glue::{Entity, Scalar, Wrapper};

use super::Definition;
use super::evaluate::Evaluation;
use super::reading::compiled_takes_no_type;
use crate::c::call::ByValue;
use crate::c::module::Module;
use crate::c::{Destination, Kind, Type};
use crate::dispatch::CALL;
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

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
        let known =
            self.instances.lock().iter().find(|(own, _)| *own == types).map(|&(_, function)| function);
        let function = match known {
            Some(function) => function,
            None => {
                let (module, wrapper) = self.find_instance(evaluation.thread, &types)?;
                let function = module.compiled_function(evaluation.thread, &self.name, &wrapper)?;
                evaluation.thread.runtime().pin(function);
                self.instances.lock().push((types, function));
                function
            }
        };
        let call = evaluation
            .thread
            .method(function, CALL)
            .ok_or_else(|| Error::wrong_type("a procedure", function))?;
        call(evaluation.thread, function, &values)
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
        let spellings: Vec<_> = types.iter().map(Type::to_string).collect();
        let call = format!("{}({})", self.name, spellings.join(", "));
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
