//! Finds which of the bindings that ship with esh has a name, for the hint at an unbound variable.

use esh_bindings::LIBRARIES;
use esh_front::{Reader, Source, Syntax};

/// The library to import for `name`. Those with three parts to their names are the others' insides.
pub fn exporting(name: &str) -> Option<String> {
    let mut public = LIBRARIES.iter().filter(|(path, _)| path.matches('/').count() == 1);
    public.find(|(_, source)| exports(source, name)).map(|(path, _)| format!("({})", path.replace('/', " ")))
}

/// The operands of `form`, if it is a list that starts with `head`.
fn operands<'a>(form: &'a Syntax, head: &str) -> Option<&'a [Syntax]> {
    let (first, rest) = form.as_list()?.split_first()?;
    (first.is_identifier() && first.to_string() == head).then_some(rest)
}

fn exports(source: &str, name: &str) -> bool {
    let Ok(Some(library)) = Reader::new(Source::new("", None, source)).next_form() else { return false };
    let declarations = library.as_list().unwrap_or_default().iter();
    declarations.filter_map(|form| operands(form, "export")).flatten().any(|export| {
        match operands(export, "all-from") {
            Some(sets) => sets.iter().any(|set| provides(set, name)),
            None => export.to_string() == name,
        }
    })
}

fn provides(set: &Syntax, name: &str) -> bool {
    let words = |forms: &[Syntax]| forms.iter().map(Syntax::to_string).collect::<Vec<_>>();
    match operands(set, "only") {
        Some(names) => words(names).iter().any(|own| own == name),
        None => set
            .as_list()
            .and_then(|parts| esh_bindings::library(&words(parts)))
            .is_some_and(|source| exports(source, name)),
    }
}
