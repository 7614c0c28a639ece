//! A call of a macro with arguments of given types, such as `MAX(int, long)`.

use crate::Error;
use crate::import::template::fill;

const TEMPLATE: &str = include_str!("instance.c");

pub struct Instance {
    pub name: String,
    pub types: Vec<String>,
}

impl Instance {
    pub fn parse(text: &str) -> Result<Instance, Error> {
        let malformed =
            || Error::Instance { call: text.to_owned(), reason: "write it as NAME(TYPE, ...)".into() };
        let (name, list) =
            text.trim().strip_suffix(')').and_then(|rest| rest.split_once('(')).ok_or_else(malformed)?;
        let mut depth = 0;
        let types = list.split(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ',' && depth == 0
        });
        let types: Vec<_> = types.map(|ty| ty.trim().to_owned()).filter(|ty| !ty.is_empty()).collect();
        if depth != 0 || text.contains(['{', '}', ';', '\n', '#', '"', '/', '\\']) {
            return Err(malformed());
        }
        Ok(Instance { name: name.trim().to_owned(), types })
    }

    /// A function from which clang tells the type of the result.
    pub fn probe(&self, number: usize) -> String {
        let (number, parameters) = (number.to_string(), parameters(&self.types));
        fill(TEMPLATE, &[("number", &number), ("parameters", &parameters), ("call", &self.call())])
    }

    /// The arguments are not places, so that a macro which assigns to one is refused rather than in vain.
    pub fn call(&self) -> String {
        format!("{}({})", self.name, arguments(self.types.len(), |name| format!("((void)0, {name})")))
    }
}

impl std::fmt::Display for Instance {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}({})", self.name, self.types.join(", "))
    }
}

/// The parameter list of a generated function.
pub fn parameters(types: &[String]) -> String {
    let declared: Vec<_> =
        (0..).zip(types).map(|(position, ty)| format!("__typeof__({ty}) {}", name(position))).collect();
    if declared.is_empty() { "void".to_owned() } else { declared.join(", ") }
}

/// What `form` makes of each of its parameters, as a list of arguments.
pub fn arguments(count: usize, form: impl Fn(String) -> String) -> String {
    (0..count).map(name).map(form).collect::<Vec<_>>().join(", ")
}

fn name(position: usize) -> String {
    format!("__ix_{position}")
}
