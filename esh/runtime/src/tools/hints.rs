//! What might cure an error. Hints are worked out only when an error is reported, from what it says and where it is.

use esh_front::bytecode::Home;
use esh_front::{EnvironmentId, Explanation, Reader, Source, Span};
use esh_glue::{Entity, Type};

use crate::condition::Condition;
use crate::object::Owned;
use crate::printer::Style;
use crate::{Arity, ErrorKind, Thread, Value};

/// The one of `candidates` that `name` is most likely a slip for. Of equals it is the first.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |text: &str| text.to_lowercase().replace('_', "-");
    let (wanted, tolerance) = (plain(name), (name.chars().count() / 3).min(2));
    let is_plausible = |candidate: &&str| {
        *candidate != name
            && candidate.len().abs_diff(name.len()) <= tolerance
            && candidate.starts_with('_') == name.starts_with('_')
    };
    let scored = candidates
        .into_iter()
        .filter(is_plausible)
        .map(|own| (if wanted == plain(own) { 0 } else { strsim::osa_distance(name, own) }, own));
    scored
        .filter(|&(distance, _)| distance <= tolerance)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, own)| own)
}

/// The name that the call at `span` starts with, and the number of its arguments.
fn call_at(span: &Span) -> Option<(String, usize)> {
    let text = span.source.text().get(span.start as usize..span.end as usize)?;
    let form = Reader::new(Source::new("", None, text)).next_form().ok()??;
    let (head, arguments) = form.as_list()?.split_first().filter(|(head, _)| head.is_identifier())?;
    Some((head.to_string(), arguments.len()))
}

impl Thread {
    /// Sentences that might help with `condition`.
    pub fn hints(&mut self, condition: Owned<Condition>) -> Vec<String> {
        let message = self.to_text(condition.message, Style::Display);
        let instruction = condition.frames.first().and_then(|frame| frame.instruction.as_ref());
        let mut globals = instruction.iter().flat_map(|(procedure, _)| &procedure.globals);
        let own =
            globals.find_map(|global| if let Home::Environment(id) = global.home { Some(id) } else { None });
        let environment = own.map_or(self.runtime().top_level, EnvironmentId);
        if let Some(name) =
            message.strip_prefix("unbound variable: ").filter(|_| condition.kind == ErrorKind::Unbound)
        {
            let locals = instruction.iter().flat_map(|(procedure, label)| {
                let own = procedure.variables.iter().filter(|variable| variable.scope.contains(label));
                let captured = procedure.debugging.iter().flat_map(|debugging| &debugging.captures);
                own.map(|variable| &variable.name).chain(captured.map(|capture| &capture.name))
            });
            return self.hints_for_name(name, environment, locals.map(ToString::to_string).collect());
        }
        let field = message.split_once("there is no field ").and_then(|(_, rest)| rest.split(' ').next());
        let object = condition.irritants.pairs().next().map(|pair| pair.car());
        if let (Some(field), Some(object)) = (field, object) {
            let fields = self.field_names(object);
            return Vec::from_iter(match nearest(field, fields.iter().map(String::as_str)) {
                Some(other) => Some(format!("did you mean .{other}?")),
                None => (!fields.is_empty()).then(|| format!("its fields are {}", fields.join(", "))),
            });
        }
        let is_c_text = |value: Value| {
            self.pointer_metaobject(value.type_id()).is_some_and(|pointer| pointer.pointee.is_byte())
        };
        if condition.kind == ErrorKind::Type
            && message.contains("a string")
            && message.contains("expected")
            && object.is_some_and(is_c_text)
        {
            return vec!["this is a pointer to C's text; c-string copies that to a string".to_owned()];
        }
        let is_misuse = matches!(condition.kind, ErrorKind::Type | ErrorKind::Arity)
            || condition.span.as_ref().is_some_and(|span| span.line_text().contains("(raise SIG"));
        let call = condition.span.as_ref().filter(|_| is_misuse).and_then(call_at);
        Vec::from_iter(call.and_then(|(name, count)| self.hidden_function(environment, &name, count)))
    }

    /// Those for a name that is neither in `environment` nor among `locals`.
    pub fn hints_for_name(&self, name: &str, environment: EnvironmentId, locals: Vec<String>) -> Vec<String> {
        let names = [locals, self.names(environment)].concat();
        let slip =
            nearest(name, names.iter().map(String::as_str)).map(|other| format!("did you mean {other}?"));
        self.source_of(name).into_iter().chain(slip).collect()
    }

    /// Says what to import or include for `name`.
    fn source_of(&self, name: &str) -> Option<String> {
        let (runtime, c_name) = (self.runtime(), name.strip_prefix("c:").unwrap_or(name));
        let mut libraries = self.with_expander(|expander| expander.libraries_exporting(name));
        let is_standard = libraries.contains(&"(scheme base)");
        // A script that starts by importing a `(scheme ...)` library sees nothing else, so a SRFI is the better advice.
        libraries.sort_by_key(|library| {
            (!library.starts_with("(srfi") || is_standard, *library == "(scheme r5rs)")
        });
        let binding = || (runtime.tools.equipment.get()?.find_binding)(name);
        if let Some(library) = libraries.first().map(ToString::to_string).or_else(binding) {
            Some(format!("{name} comes with (import {library})"))
        } else if runtime.libc().is_some_and(|libc| libc.names.contains(c_name)) {
            Some(format!("{name} comes with (import (esh libc))"))
        } else {
            let header = (runtime.tools.equipment.get()?.find_header)(c_name)?;
            Some(format!("{name} comes with (c-include {header:?})"))
        }
    }

    /// Says how to reach a C function that takes `count` arguments, if Scheme's `name` hides one.
    fn hidden_function(&self, environment: EnvironmentId, name: &str, count: usize) -> Option<String> {
        let module = |name: &str| match self.explain(environment, name)? {
            Explanation::Variable(global) if let Home::Foreign(id) = global.home => Some((id, global.name)),
            _ => None,
        };
        let (id, original) = module(&format!("c:{name}")).filter(|_| module(name).is_none())?;
        let glue = self.runtime().glue(id);
        let Entity::Function { ty, .. } = glue.declaration(original.as_str()).ok()??.entity else {
            return None;
        };
        let Type::Function(signature) = glue.ty(ty).ok()? else { return None };
        Arity::new(signature.parameters.len(), signature.variadic)
            .accepts(count)
            .then(|| format!("this {name} is Scheme's; the C function is c:{name}"))
    }
}
