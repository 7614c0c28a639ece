//! Classes, selectors and metaobjects from C, and instances that carry C's data.

use std::ffi::c_uint;

use esh::{Class, Context, Error, Metaobject, Method, Object, Result, Symbol, Trace, Value};

use crate::context::{Access, attempt, perform, run};
use crate::procedure::{Body, Data, Finalizer};
use crate::{Array, Plain, Text, Texts, null};

const METHOD_REST: c_uint = 1;
const METHOD_NEXT: c_uint = 2;

/// The slot that holds a [`Payload`].
const DATA: &str = "data";

/// An `esh_class`.
#[repr(C)]
pub struct Description {
    name: Text,
    parent_count: usize,
    parents: Array<Plain>,
    slots: Texts,
    has_data: bool,
    metaobject: Plain,
}

/// A script can move this to another instance, so it keeps the class that it was made for.
struct Payload {
    data: Data,
    class: Value,
}

impl Trace for Payload {}

impl Object for Payload {
    const NAME: &str = "c-data";
}

struct Hooks {
    lookup: Option<Body>,
    ancestors: Option<Body>,
    data: Data,
}

impl Hooks {
    fn ask<T: esh::FromScheme>(
        &self,
        context: &mut Context,
        hook: Option<Body>,
        arguments: Vec<Value>,
    ) -> Result<Option<T>> {
        hook.map_or(Ok(None), |hook| {
            self.data.call(context, hook, arguments).and_then(|answer| context.convert(&answer))
        })
    }
}

impl Metaobject for Hooks {
    fn lookup(&self, context: &mut Context, class: &Value, selector: &str) -> Result<Option<Value>> {
        let arguments = vec![class.clone(), context.value(Symbol(selector))?];
        self.ask(context, self.lookup, arguments)
    }

    fn ancestors(
        &self,
        context: &mut Context,
        parents: &[Value],
        parameters: &[Value],
    ) -> Result<Option<Vec<Value>>> {
        let arguments = vec![context.value(parents.to_vec())?, context.value(parameters.to_vec())?];
        self.ask(context, self.ancestors, arguments)
    }
}

fn slot(context: &mut Context, instance: &Value) -> Result<Value> {
    let slot_ref = context.built_in("slot-ref")?;
    context.call(&slot_ref, (instance.clone(), Symbol(DATA)))
}

#[unsafe(no_mangle)]
extern "C" fn esh_define_class(access: Option<&Access>, description: Option<&Description>) -> Plain {
    run(access, |context| {
        let Description { name, parent_count, parents, slots, has_data, metaobject } =
            description.ok_or_else(|| null("a class"))?;
        let mut class =
            parents.to_scheme(context, *parent_count)?.iter().fold(Class::new(name.get()?), Class::parent);
        for slot in slots.iter().map(Text::get).chain(has_data.then_some(Ok(DATA))) {
            class = class.slot(slot?);
        }
        if !metaobject.is_unspecified() {
            class = class.metaobject(&metaobject.to_scheme(context)?);
        }
        context.define_class(class)
    })
}

#[unsafe(no_mangle)]
extern "C" fn esh_wrap(access: Option<&Access>, class: Plain, data: usize, finalizer: Finalizer) -> Plain {
    let data = Data(data, finalizer);
    run(access, |context| {
        let class = class.to_scheme(context)?;
        let payload = context.object(Payload { data, class: class.clone() })?;
        let instance = context.instance(&class, &[(DATA, &payload)])?;
        // `make` passes over a keyword that no slot takes.
        slot(context, &instance).map(|_| instance)
    })
}

#[unsafe(no_mangle)]
extern "C" fn esh_unwrap(access: Option<&Access>, instance: Plain, class: Plain) -> Plain {
    attempt(access, |context| {
        let (instance, class) = (instance.to_scheme(context)?, class.to_scheme(context)?);
        if context.is_a(&instance, &class)? {
            let (payload, is_subtype) = (slot(context, &instance)?, context.built_in("subtype?")?);
            let (address, own) =
                context.with(&payload, |payload: &Payload| (payload.data.0, payload.class.clone()))?;
            if context.call(&is_subtype, (own, class.clone()))? {
                return Ok(Plain::pointer(address, payload));
            }
        }
        let name: Value =
            context.built_in("class-name").and_then(|name_of| context.call(&name_of, (class,)))?;
        let ty = context.type_of(&instance)?;
        Err(Error::new(format!(
            "expected the data of a {}, got a value of {}",
            context.display(&name)?,
            context.display(&ty)?
        )))
    })
}

#[unsafe(no_mangle)]
extern "C" fn esh_type_of(access: Option<&Access>, value: Plain) -> Plain {
    run(access, |context| value.to_scheme(context).and_then(|value| context.type_of(&value)))
}

#[unsafe(no_mangle)]
extern "C" fn esh_selector(access: Option<&Access>, name: Text) -> Plain {
    run(access, |context| context.selector(name.get()?))
}

#[unsafe(no_mangle)]
extern "C" fn esh_setter(access: Option<&Access>, selector: Plain) -> Plain {
    run(access, |context| selector.to_scheme(context).and_then(|selector| context.setter_selector(&selector)))
}

#[unsafe(no_mangle)]
extern "C" fn esh_add_method(
    access: Option<&Access>,
    selector: Plain,
    count: usize,
    types: Array<Plain>,
    procedure: Plain,
    flags: c_uint,
) -> Plain {
    perform(access, |context| {
        let selector = selector.to_scheme(context)?;
        let method = Method::new(types.to_scheme(context, count)?, procedure.to_scheme(context)?);
        let method = if flags & METHOD_REST == 0 { method } else { method.with_rest() };
        context.add_method(&selector, if flags & METHOD_NEXT == 0 { method } else { method.with_next() })
    })
}

#[unsafe(no_mangle)]
extern "C" fn esh_metaobject(
    access: Option<&Access>,
    lookup: Option<Body>,
    ancestors: Option<Body>,
    data: usize,
    finalizer: Finalizer,
) -> Plain {
    let hooks = Hooks { lookup, ancestors, data: Data(data, finalizer) };
    run(access, |context| context.metaobject(hooks))
}

#[unsafe(no_mangle)]
extern "C" fn esh_invalidate_methods(access: Option<&Access>) -> Plain {
    perform(access, Context::invalidate_methods)
}
