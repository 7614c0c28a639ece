//! Prints the declarations of a glue in the syntax of C.

use std::io::Write;

use esh_glue::{Declaration, Entity, Format, Glue, Literal, Macro, MacroKind, Parameter, Type, TypeIndex};

use super::{Failure, Selection};

pub fn print(glue: &Glue, selection: &Selection, out: &mut impl Write) -> Result<(), Failure> {
    let names: Vec<String> = match selection {
        Selection::All => glue.names().filter(|name| super::cxx::is_shown(name)).map(String::from).collect(),
        Selection::Name(name) => {
            let spellings = ["", "struct ", "union ", "enum "].map(|keyword| format!("{keyword}{name}"));
            let names: Vec<_> = spellings.into_iter().filter(|name| glue.contains(name)).collect();
            if names.is_empty() {
                return Err(Failure::UnknownName(name.clone()));
            }
            names
        }
    };
    let files = glue.files()?;
    for name in &names {
        let Some(declaration) = glue.declaration(name)? else { continue };
        if matches!(selection, Selection::Name(_)) {
            if let Some((file, line)) =
                declaration.origin.and_then(|(file, line)| Some((files.get(file as usize)?, line)))
            {
                writeln!(out, "// {file}:{line}")?;
            }
            for line in declaration.documentation.iter().flat_map(|text| text.lines()) {
                writeln!(out, "{}", format!("/// {line}").trim_end())?;
            }
        }
        writeln!(out, "{}", spell(glue, &declaration)?)?;
    }
    Ok(())
}

/// A declaration of `glue`, in the syntax of C.
pub fn spell(glue: &Glue, declaration: &Declaration) -> Result<String, esh_glue::Error> {
    Printer(glue).declaration(declaration)
}

fn attribute(format: Option<Format>) -> String {
    let spell = |Format { scans, position }| {
        format!("[[gnu::format({}, {})]] ", if scans { "scanf" } else { "printf" }, u64::from(position) + 1)
    };
    format.map(spell).unwrap_or_default()
}

type Text = Result<String, esh_glue::Error>;

struct Printer<'a>(&'a Glue);

impl Printer<'_> {
    fn declaration(&self, Declaration { name, entity, .. }: &Declaration) -> Text {
        let label =
            |symbol: &String| if symbol == name { String::new() } else { format!(" __asm__({symbol:?})") };
        Ok(match entity {
            Entity::Function { symbol, ty, format } => {
                format!("{}{}{};", attribute(*format), self.declare(*ty, name)?, label(symbol))
            }
            Entity::Compiled(wrapper) => {
                let storage = if wrapper.library_symbol.is_some() { "extern inline" } else { "static" };
                format!("{}{storage} {};", attribute(wrapper.format), self.declare(wrapper.ty, name)?)
            }
            Entity::Macro(definition) => self.definition(name, definition)?,
            Entity::Variable { symbol, ty, thread_local } => {
                let storage = if *thread_local { "extern _Thread_local" } else { "extern" };
                format!("{storage} {}{};", self.declare(*ty, name)?, label(symbol))
            }
            Entity::Constant { ty, value } => {
                let value = match value {
                    Literal::Integer(integer) => integer.to_string(),
                    Literal::Real(real) | Literal::LongDouble(real, _) => format!("{real:?}"),
                    Literal::String(bytes) => format!("\"{}\"", bytes.escape_ascii()),
                };
                format!("constexpr {} = {value};", self.declare(*ty, name)?)
            }
            Entity::Type(ty) if name.contains(' ') => format!("{name}{};", self.body(*ty)?),
            Entity::Type(ty) => self.typedef(name, *ty)?,
            Entity::Cxx(entity) => super::cxx::declaration(self.0, name, entity)?,
            Entity::Archive(image) => format!("// {name} is {} bytes", image.len()),
            Entity::Skipped { reason, .. } => format!("// {name} is not imported: {reason}"),
        })
    }

    fn definition(&self, name: &str, definition: &Macro) -> Text {
        let mut text = format!("#define {name}");
        if let MacroKind::Function { parameters, variadic } = &definition.kind {
            let names =
                parameters.iter().map(|parameter| parameter.name.as_str()).chain(variadic.then_some("..."));
            text += &format!("({})", names.collect::<Vec<_>>().join(", "));
        }
        text += format!(" {}", definition.text).trim_end();
        if definition.needs_compiler() && definition.instances.is_empty() {
            text += " // needs a compiler, or --instantiate";
        }
        for instance in &definition.instances {
            text += &format!("\n// compiled as {}", self.declare(instance.ty, name)?);
        }
        Ok(text)
    }

    fn typedef(&self, name: &str, ty: TypeIndex) -> Text {
        let target = match self.0.ty(ty)? {
            Type::Typedef { name: own, target, .. } if own == name => target,
            _ => ty,
        };
        let keyword = match self.0.ty(target)? {
            Type::Record(record) if record.spelling == name => {
                if record.is_union {
                    "union"
                } else {
                    "struct"
                }
            }
            Type::Enum { tag: None, .. } => "enum",
            _ => return Ok(format!("typedef {};", self.declare(target, name)?)),
        };
        Ok(format!("typedef {keyword}{} {name};", self.body(target)?))
    }

    /// The braces that define a record or an enumeration.
    fn body(&self, ty: TypeIndex) -> Text {
        let mut lines = Vec::new();
        match self.0.ty(ty)? {
            Type::Record(esh_glue::Record { layout: Some(layout), .. }) => {
                lines.push(format!("// {} bytes, aligned to {}", layout.size, layout.alignment));
                for field in layout.fields {
                    let name = field.name.as_deref().unwrap_or_default();
                    let member = match self.0.ty(field.ty)? {
                        Type::Record(record) if record.spelling.ends_with("(unnamed)") => {
                            let keyword = if record.is_union { "union" } else { "struct" };
                            format!("{keyword}{} {name}", self.body(field.ty)?).replace('\n', "\n  ")
                        }
                        _ => self.declare(field.ty, name)?,
                    };
                    lines.push(match field.width_bits {
                        Some(width) => format!("{member} : {width}; // at bit {}", field.offset_bits),
                        None => format!("{}; // at {}", member.trim_end(), field.offset_bits / 8),
                    });
                }
            }
            Type::Enum { enumerators, .. } => {
                lines.extend(enumerators.iter().map(|(name, value)| format!("{name} = {value},")));
            }
            _ => return Ok(String::new()),
        }
        Ok(format!(" {{\n  {}\n}}", lines.join("\n  ")))
    }

    /// Declares `declarator` to have the type `ty`, working from the name outwards as C does.
    fn declare(&self, ty: TypeIndex, declarator: &str) -> Text {
        let tight =
            || if declarator.starts_with('*') { format!("({declarator})") } else { declarator.to_owned() };
        let specifier = match self.0.ty(ty)? {
            Type::Pointer(pointee) => return self.declare(pointee, &format!("*{declarator}")),
            Type::Const(inner) if matches!(self.0.ty(inner)?, Type::Pointer(_)) => {
                return self.declare(inner, format!("const {declarator}").trim_end());
            }
            Type::Const(inner) => return Ok(format!("const {}", self.declare(inner, declarator)?)),
            Type::Array { element, length } => {
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                return self.declare(element, &format!("{}[{length}]", tight()));
            }
            Type::Function(signature) => {
                let parameters = signature.parameters.iter().map(|parameter| self.parameter(parameter));
                let mut list = parameters.collect::<Result<Vec<_>, _>>()?;
                match (list.is_empty(), signature.variadic) {
                    (true, false) => list.push("void".into()),
                    (false, true) => list.push("...".into()),
                    _ => {}
                }
                return self.declare(signature.result, &format!("{}({})", tight(), list.join(", ")));
            }
            Type::Void => "void".to_owned(),
            Type::Scalar(scalar) => scalar.spelling().to_owned(),
            Type::Record(record) => record.spelling,
            Type::Enum { tag, .. } => format!("enum {}", tag.as_deref().unwrap_or("(unnamed)")),
            Type::Typedef { name: spelling, .. } | Type::Opaque { spelling, .. } => spelling,
        };
        Ok(format!("{specifier} {declarator}").trim_end().to_owned())
    }

    fn parameter(&self, parameter: &Parameter) -> Text {
        let name = parameter.name.as_deref().unwrap_or_default();
        let declared = match (parameter.bound, self.0.ty(parameter.ty)?) {
            (Some(0), Type::Pointer(element)) => self.declare(element, &format!("{name}[]"))?,
            (Some(bound), Type::Pointer(element)) => self.declare(element, &format!("{name}[{bound}]"))?,
            _ => self.declare(parameter.ty, name)?,
        };
        Ok(if parameter.nonnull { format!("[[gnu::nonnull]] {declared}") } else { declared })
    }
}
