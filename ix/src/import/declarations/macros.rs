//! Gives macros their meanings, once the declarations have theirs.
//!
//! A macro replaces the declaration of its name, as it does in C, unless that is a function or the macro is
//! function-like.

#![allow(non_upper_case_globals, reason = "libclang's constants keep their C names")]

use std::collections::{HashMap, HashSet};

use clang_sys::*;
use esh_glue::{
    Declaration, Entity, MacroKind, Node, Parameter, Scalar, Signature, Type, TypeIndex, Wrapper,
};

use super::Declarations;
use crate::Error;
use crate::import::clang::{ClangType, Cursor};
use crate::import::compile::instance::Instance;
use crate::import::macros::comments::Comments;
use crate::import::macros::disputes::Disputes;
use crate::import::macros::expansions::Expansion;
use crate::import::macros::parse::{Refusal, Scope};
use crate::import::macros::{Macro, lower, statics, tokens};
use crate::import::probes::{Meaning, Probes};
use crate::import::skip::Skip;
use crate::import::{compile, types};

/// How the names of the compiler's own functions start.
const BUILTIN_PREFIXES: [&str; 6] = ["__builtin_", "__sync_", "__atomic_", "__c11_", "__real__", "__imag__"];

/// A function-like macro that has the name of a library's function, and does without it.
pub struct HiddenMacro {
    /// That of the function.
    pub symbol: String,
    pub declaration: Declaration,
}

impl<'unit> Declarations<'unit> {
    /// Adds what the probes and the expansions of `macros` found.
    pub fn add_macros(
        &mut self,
        probes: &Probes<'unit>,
        macros: &[Macro],
        expansions: &HashMap<usize, Expansion>,
        disputes: &Disputes,
    ) -> Vec<HiddenMacro> {
        let hiding = macros
            .iter()
            .filter(|definition| definition.parameters.is_none() && definition.text() != definition.name);
        let mut hidden: HashSet<&str> = hiding.map(|definition| definition.name.as_str()).collect();
        hidden.extend(disputes.tokens().filter(|&token| !self.cursors.contains_key(token)));
        let (mut renamings, mut comments) = (Vec::new(), Comments::default());
        let mut hidden_macros = Vec::new();
        for (number, definition) in macros.iter().enumerate() {
            let Some(meaning) = probes.meaning(number, &mut self.types) else { continue };
            let declared = self.imported.get(&definition.name);
            if declared
                .is_some_and(|declared| definition.parameters.is_some() || self.is_function(&declared.entity))
            {
                hidden_macros.extend(
                    expansions.get(&number).and_then(|own| self.hidden_macro(definition, own, &hidden)),
                );
                continue;
            }
            let mut documentation = declared.and_then(|declared| declared.documentation.clone());
            let expansion = expansions.get(&number);
            let entity = match (definition.skip, meaning, expansion) {
                (Some(skip), ..) => Err(skip),
                (_, _, None) if definition.parameters.is_some() => Err(Skip::FunctionLikeFragment),
                (_, _, Some(expansion)) if definition.parameters.is_some() => {
                    lower::function(definition, expansion, &mut Names(self, &hidden)).map(Entity::Macro)
                }
                (_, Meaning::Entity(entity), _) => Ok(entity),
                (_, Meaning::Alias(target), _) => self.lower(&target).ok_or(Skip::Fragment).map(|target| {
                    documentation = target.documentation;
                    target.entity
                }),
                (_, Meaning::Expression(_), None) => Err(Skip::UnrepresentableConstant),
                (_, Meaning::Expression(expression), Some(expansion)) => {
                    lower::value(definition, expansion, &mut Names(self, &hidden)).map(|mut lowered| {
                        if lowered.nodes.is_empty() {
                            lowered.instances.push(self.instance(&definition.name, &[], expression));
                        }
                        Entity::Macro(lowered)
                    })
                }
                (_, Meaning::Fragment, None) => Err(Skip::Fragment),
                (_, Meaning::Fragment, Some(expansion)) => {
                    renamings.push((&definition.name, &expansion.text));
                    let root = expansion.text.split(['.', '[', '-', ' ']).next().unwrap_or_default();
                    let is_field = self.field_names.contains(root);
                    lower::fragment(definition, expansion, &mut Names(self, &hidden), is_field)
                        .map(Entity::Macro)
                }
            };
            let (name, origin) = (definition.name.clone(), self.origins.add(definition.location.clone()));
            let own_comment =
                definition.location.as_ref().filter(|_| entity.is_ok()).and_then(|at| comments.before(at));
            let documentation = own_comment.or(documentation);
            let entity = entity.unwrap_or_else(Entity::from);
            if matches!(&entity, Entity::Macro(own) if own.needs_compiler())
                && expansion.is_some_and(|own| {
                    statics::declares_state(&tokens::split(&own.text, true), statics::Language::C)
                })
            {
                self.statics.macros.push(name.clone());
            }
            self.imported.insert(name.clone(), Declaration { name, entity, origin, documentation });
        }
        // The bare name of a function-like macro is no expression, but a macro that expands to it is called alike.
        for (name, original) in renamings {
            if let Some(Declaration { entity: Entity::Macro(target), .. }) =
                self.imported.get(original).cloned()
                && matches!(target.kind, MacroKind::Function { .. })
            {
                self.imported.entry(name.clone()).and_modify(|own| own.entity = Entity::Macro(target));
                if self.statics.macros.contains(original) {
                    self.statics.macros.push(name.clone());
                }
            }
        }
        hidden_macros
    }

    fn hidden_macro(
        &mut self,
        definition: &Macro,
        expansion: &Expansion,
        hidden: &HashSet<&str>,
    ) -> Option<HiddenMacro> {
        let function =
            self.imported.get(&definition.name).filter(|_| definition.parameters.is_some())?.clone();
        let Entity::Function { symbol, .. } = function.entity else { return None };
        let lowered = lower::function(definition, expansion, &mut Names(self, hidden)).ok()?;
        let uses_function = lowered.nodes.contains(&Node::Name(definition.name.clone()));
        (!uses_function && !lowered.needs_compiler()).then_some(HiddenMacro {
            symbol,
            declaration: Declaration { entity: Entity::Macro(lowered), ..function },
        })
    }

    /// Compiles `instance`, whose probe has this number, unless its macro has a tree.
    pub fn add_instance(
        &mut self,
        probes: &Probes<'unit>,
        number: usize,
        instance: &Instance,
    ) -> Result<(), Error> {
        let refusal = |reason: String| Error::Instance { call: instance.to_string(), reason };
        match self.imported.get(&instance.name).map(|declaration| &declaration.entity) {
            Some(Entity::Macro(definition)) if definition.nodes.is_empty() => {}
            Some(Entity::Skipped { reason, .. }) => return Err(refusal(reason.clone())),
            Some(_) => return Ok(()),
            None => return Err(refusal("the headers have no such macro".into())),
        }
        let (parameters, expression) = probes.instance(number).map_err(refusal)?;
        let parameters: Vec<_> = parameters.into_iter().map(Cursor::ty).collect();
        let wrapper = self.instance(&instance.call(), &parameters, expression);
        if let Some(Declaration { entity: Entity::Macro(definition), .. }) =
            self.imported.get_mut(&instance.name)
        {
            definition.instances.push(wrapper);
        }
        Ok(())
    }

    fn instance(
        &mut self,
        call: &str,
        parameters: &[ClangType<'unit>],
        expression: Cursor<'unit>,
    ) -> Wrapper {
        let spellings: Vec<_> = parameters.iter().copied().map(compile::spelling).collect();
        let parameters: Vec<Parameter> = parameters.iter().map(|&ty| self.types.parameter(ty)).collect();
        let result = self.types.lower_unqualified(expression.ty());
        let ty = self.types.intern(Type::Function(Signature { result, parameters, variadic: false }));
        self.wrappers.forward(call, &spellings, expression.ty(), expression, ty)
    }

    fn is_function(&self, entity: &Entity) -> bool {
        match entity {
            Entity::Compiled(wrapper) => self.types.underlying(wrapper.ty).0.is_function(),
            entity => matches!(entity, Entity::Function { .. }),
        }
    }
}

/// The declarations, and the names that a macro without parameters has taken over or that only `cc` may have a declaration of.
struct Names<'a, 'unit>(&'a mut Declarations<'unit>, &'a HashSet<&'a str>);

impl Scope for Names<'_, '_> {
    fn type_named(&mut self, name: &str) -> Option<TypeIndex> {
        let last = *self.0.cursors.get(name)?.last()?;
        let is_type =
            !matches!(last.kind(), CXCursor_FunctionDecl | CXCursor_VarDecl | CXCursor_EnumConstantDecl);
        is_type.then(|| self.0.types.lower(last.ty()))
    }

    fn intern(&mut self, ty: Type) -> TypeIndex {
        self.0.types.intern(ty)
    }

    fn value_named(&mut self, name: &str) -> Result<Node, Refusal> {
        match self.0.cursors.get(name).and_then(|cursors| cursors.last().copied()) {
            Some(last) if last.kind() == CXCursor_EnumConstantDecl => Ok(Node::Integer(
                types::enumerator_scalar(last).unwrap_or(Scalar::Int),
                types::enumerator_value(last),
            )),
            // In the glue, this name is the macro's.
            Some(last) if last.kind() == CXCursor_VarDecl && self.1.contains(name) => {
                Err(Refusal::NeedsCompiler)
            }
            None if self.1.contains(name) => Err(Refusal::NeedsCompiler),
            _ if BUILTIN_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => {
                Err(Refusal::NeedsCompiler)
            }
            _ => Ok(Node::Name(name.to_owned())),
        }
    }
}
