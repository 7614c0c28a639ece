//! Classes, generic functions and metaobjects, made from Rust. They are the ones that scripts make, so either side can
//! subclass, specialize or call what the other has made.

use esh_runtime::object::Keyword;
use esh_runtime::{Thread, Value as Raw};

use crate::convert::Seal;
use crate::object::type_of;
use crate::{Arguments, Callee, Context, Error, FromScheme, Function, Object, Result, Symbol, Trace, Value};

/// A class that is yet to be made, by [`Context::class`] or [`Context::define_class`].
#[must_use]
pub struct Class {
    name: String,
    parents: Vec<Value>,
    slots: Vec<String>,
    metaobject: Option<Value>,
}

impl Class {
    /// A class with no parents and no slots. By custom, its name is in angle brackets.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), parents: Vec::new(), slots: Vec::new(), metaobject: None }
    }

    /// Adds a parent, which counts less than those before it.
    pub fn parent(mut self, class: &Value) -> Self {
        self.parents.push(class.clone());
        self
    }

    /// Adds a slot, which `make` fills from the keyword of the same name.
    pub fn slot(mut self, name: &str) -> Self {
        self.slots.push(name.to_owned());
        self
    }

    /// Sets the metaobject, which can be any value, such as one from [`Context::metaobject`].
    pub fn metaobject(self, metaobject: &Value) -> Self {
        Self { metaobject: Some(metaobject.clone()), ..self }
    }
}

/// A method for [`Context::add_method`].
#[must_use]
pub struct Method {
    types: Vec<Value>,
    procedure: Value,
    has_rest: bool,
    takes_next: bool,
}

impl Method {
    /// A method that runs `procedure` on arguments of these types.
    pub fn new(types: impl IntoIterator<Item = Value>, procedure: Value) -> Self {
        Self { types: types.into_iter().collect(), procedure, has_rest: false, takes_next: false }
    }

    /// Lets any more arguments follow those.
    pub fn with_rest(self) -> Self {
        Self { has_rest: true, ..self }
    }

    /// Has the procedure get the next method, before the arguments.
    pub fn with_next(self) -> Self {
        Self { takes_next: true, ..self }
    }
}

/// Where a class's methods and ancestors come from, when nobody has listed them.
pub trait Metaobject: Send + Sync + 'static {
    /// The procedure for a call that no method takes, whose first argument is an instance of `class`. `selector` is
    /// the name of a generic function or an operator, or `.name`. The answer stands until
    /// [`Context::invalidate_methods`].
    fn lookup(&self, context: &mut Context, class: &Value, selector: &str) -> Result<Option<Value>>;

    /// What a new class inherits from, the nearest first; `None` for the usual order. The `parameters` are those
    /// given to `specialize-class`.
    fn ancestors(
        &self,
        _context: &mut Context,
        _parents: &[Value],
        _parameters: &[Value],
    ) -> Result<Option<Vec<Value>>> {
        Ok(None)
    }
}

struct Hosted(Box<dyn Metaobject>);

impl Trace for Hosted {}

impl Object for Hosted {
    const NAME: &str = "metaobject";
}

impl Hosted {
    fn lookup(context: &mut Context, this: &Self, class: Value, selector: Value) -> Result<Option<Value>> {
        let Symbol(name): Symbol = context.call_built_in("generic-function-name", (selector,))?;
        this.0.lookup(context, &class, &name)
    }

    fn ancestors(
        context: &mut Context,
        this: &Self,
        parents: Vec<Value>,
        parameters: Vec<Value>,
    ) -> Result<Vec<Value>> {
        this.0
            .ancestors(context, &parents, &parameters)?
            .map_or_else(|| context.call_built_in("%linearize", (parents,)), Ok)
    }
}

fn keyword(thread: &mut Thread, name: &str) -> esh_runtime::Result<Raw> {
    thread.intern(name).map(|symbol| Keyword::value(symbol.keyword()))
}

impl Context {
    /// The built-in procedure or class of this name, whatever scripts have defined or are allowed.
    pub fn built_in(&mut self, name: &str) -> Result<Value> {
        if name.starts_with('%') {
            return Err(Error::new(format!("{name} is for the built-in libraries alone")));
        }
        self.run(|thread| thread.built_in(name))
    }

    fn call_built_in<'env, T: FromScheme>(
        &mut self,
        name: &str,
        arguments: impl Arguments<'env>,
    ) -> Result<T> {
        let procedure: Value = self.run(|thread| thread.built_in(name))?;
        self.call(&procedure, arguments)
    }

    /// Makes a class.
    pub fn class(&mut self, class: Class) -> Result<Value> {
        self.run(|thread| {
            let parents = class
                .parents
                .iter()
                .map(|parent| parent.raw(thread))
                .collect::<esh_runtime::Result<Vec<_>>>()?;
            let slots = class.slots.iter().map(|name| {
                let parts =
                    [thread.intern(name)?.value(), keyword(thread, "init-keyword")?, keyword(thread, name)?];
                Ok(thread.list(&parts))
            });
            let slots = slots.collect::<esh_runtime::Result<Vec<_>>>()?;
            let arguments = [
                thread.list(&parents),
                thread.list(&slots),
                keyword(thread, "name")?,
                thread.intern(&class.name)?.value(),
                keyword(thread, "metaobject")?,
                class.metaobject.as_ref().map_or(Ok(Raw::FALSE), |metaobject| metaobject.raw(thread))?,
            ];
            let make_class = thread.built_in("make-class")?;
            thread.call(make_class, &arguments)
        })
    }

    /// Makes a class, and defines its name at the top level.
    ///
    /// ```
    /// let mut scheme = esh::Interpreter::new();
    /// let circle = scheme.define_class(esh::Class::new("<circle>").slot("radius"))?;
    /// scheme.define_method("diameter", &["<circle>"], |context: &mut esh::Context, circle: esh::Value| {
    ///     context.call::<f64>(".radius", (circle,)).map(|radius| 2.0 * radius)
    /// })?;
    /// let radius = scheme.value(1.5)?;
    /// let instance = scheme.instance(&circle, &[("radius", &radius)])?;
    /// assert_eq!(scheme.call::<f64>("diameter", (instance,))?, 3.0);
    /// # Ok::<(), esh::Error>(())
    /// ```
    pub fn define_class(&mut self, class: Class) -> Result<Value> {
        let name = class.name.clone();
        let class = self.class(class)?;
        self.define(&name, class.clone()).map(|()| class)
    }

    /// What `(make class #:name value ...)` gives.
    pub fn instance(&mut self, class: &Value, options: &[(&str, &Value)]) -> Result<Value> {
        let mut arguments = vec![class.clone()];
        for &(name, value) in options {
            arguments.extend([self.run(|thread| keyword(thread, name))?, value.clone()]);
        }
        self.call_built_in("make", arguments)
    }

    /// What `type-of` gives.
    pub fn type_of(&mut self, value: &Value) -> Result<Value> {
        self.call_built_in("type-of", (value.clone(),))
    }

    /// Whether `value` is of this type, or of one that inherits from it.
    pub fn is_a(&mut self, value: &Value, ty: &Value) -> Result<bool> {
        self.call_built_in("is-a?", (value.clone(), ty.clone()))
    }

    /// What `name` means at the top level, if that takes methods, as `+` and `.name` do. Otherwise `name` is defined as
    /// a new generic function, whose default is any Scheme or host procedure that it meant.
    pub fn selector(&mut self, name: &str) -> Result<Value> {
        let old: Value = self.get(name).or_else(|_| self.value(false))?;
        if self.call_built_in::<Value>("%generic-of", (old.clone(),)).is_ok() {
            return Ok(old);
        }
        let is_default = self.attempt(|thread| {
            old.raw(thread).map(|old| thread.is_procedure(old) && thread.live_address(old).is_none())
        })?;
        let generic: Value = self.call_built_in("make-generic", (Symbol(name), is_default.then_some(old)))?;
        self.define(name, generic.clone()).map(|()| generic)
    }

    /// The selector for `(set! (selector argument ...) value)`, whose methods get the value last.
    pub fn setter_selector(&mut self, selector: &Value) -> Result<Value> {
        self.call_built_in("%setter-generic", (selector.clone(),))
    }

    /// Gives a selector a method, in place of any with the same types. All threads see it at once.
    pub fn add_method(&mut self, selector: &Value, method: Method) -> Result<()> {
        let Method { types, procedure, has_rest, takes_next } = method;
        self.call_built_in("%add-host-method!", (selector.clone(), types, has_rest, procedure, takes_next))
    }

    /// Gives the [selector](Context::selector) `name` a method that runs a Rust function. The types may be given by name.
    pub fn define_method<Signature>(
        &mut self,
        name: &str,
        types: &[&(impl Callee + ?Sized)],
        function: impl Function<Signature>,
    ) -> Result<()> {
        let types: Vec<Value> = types
            .iter()
            .map(|ty| self.run(|thread| ty.procedure(thread, Seal(()))))
            .collect::<Result<_>>()?;
        let (procedure, selector) = (self.function(name, function)?, self.selector(name)?);
        self.add_method(&selector, Method::new(types, procedure))
    }

    /// A metaobject as a value, for [`Class::metaobject`] or a script's `#:metaobject`.
    pub fn metaobject(&mut self, metaobject: impl Metaobject) -> Result<Value> {
        let (hosted, top): (Value, _) =
            (self.run(|thread| Ok(type_of::<Hosted>(thread).value()))?, self.built_in("<top>")?);
        let lookup = ("lookup-method", self.function("lookup-method", Hosted::lookup)?);
        for (name, procedure) in
            [lookup, ("compute-ancestors", self.function("compute-ancestors", Hosted::ancestors)?)]
        {
            let selector = self.built_in(name)?;
            self.add_method(&selector, Method::new([&hosted, &top, &top].map(Value::clone), procedure))?;
        }
        self.object(Hosted(Box::new(metaobject)))
    }

    /// Makes all threads forget what metaobjects have answered.
    pub fn invalidate_methods(&mut self) -> Result<()> {
        self.call_built_in("invalidate-methods!", ())
    }
}
