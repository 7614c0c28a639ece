//! Collects macro definitions, and sets aside those that cannot be imported. Above all, a macro with
//! unbalanced brackets must not reach the compiler, where it would swallow those that follow it.

pub mod comments;
pub mod disputes;
pub mod expansions;
pub mod lower;
pub mod parse;
mod signs;
pub mod statics;
pub mod tokens;

use std::collections::{BTreeMap, HashMap, HashSet};

use clang_sys::CXCursor_MacroDefinition;
use esh_glue::Node;

use self::disputes::Disputes;
use super::clang::{Cursor, Location};
use super::skip::Skip;
use super::{identity, source};

/// Names whose value depends on where or when they are compiled.
const CIRCUMSTANTIAL: [&str; 12] = [
    "__LINE__",
    "__FILE__",
    "__FILE_NAME__",
    "__BASE_FILE__",
    "__INCLUDE_LEVEL__",
    "__COUNTER__",
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "__func__",
    "__FUNCTION__",
    "__PRETTY_FUNCTION__",
];

/// The last definition of a name. It may have been undefined since.
pub struct Macro {
    pub name: String,
    /// Absent for a macro that a flag defines.
    pub location: Option<Location>,
    /// Present if it is function-like.
    pub parameters: Option<Vec<String>>,
    pub variadic: bool,
    body: Vec<String>,
    /// Whether its expansion can hold `++` or `--`.
    may_step: bool,
    /// Those of the two that may, in its expansion, just as well be two signs.
    unclear_steps: Vec<&'static str>,
    /// Whether, as C++, it or a macro that it names declares a variable which lasts. Its expansion would tell for certain.
    pub may_have_state: bool,
    /// Why there is no point in evaluating it.
    pub skip: Option<Skip>,
}

impl Macro {
    /// The replacement, spaced as people write C.
    pub fn text(&self) -> String {
        let (mut text, mut previous) = (String::new(), "(");
        for token in &self.body {
            let is_applied =
                matches!(token.as_str(), "(" | "[") && (tokens::is_word(previous) || previous == ")");
            let is_tight = matches!(previous, "(" | "[" | "." | "->" | "!" | "~" | "#")
                || matches!(token.as_str(), ")" | "]" | "," | ";" | "." | "->");
            let original = identity::original(token);
            text.extend([if is_tight || is_applied { "" } else { " " }, original.as_ref().unwrap_or(token)]);
            previous = token;
        }
        text
    }

    /// Whether it is called, and without arguments.
    pub fn takes_nothing(&self) -> bool {
        self.skip.is_none() && !self.variadic && self.parameters.as_ref().is_some_and(Vec::is_empty)
    }

    /// Whether it is for clang to evaluate.
    pub fn wants_probe(&self) -> bool {
        self.skip.is_none() && self.parameters.is_none()
    }

    /// Whether it may be more than a constant. Most macros are one plain integer.
    fn wants_expansion(&self) -> bool {
        let is_plain =
            matches!(&self.body[..], [only] if matches!(tokens::number(only), Ok(Node::Integer(..))));
        self.skip.is_none() && (self.parameters.is_some() || !is_plain)
    }
}

#[derive(Default)]
struct Definition {
    location: Option<Location>,
    is_function_like: bool,
    /// The tokens after the name.
    body: Vec<String>,
}

impl Definition {
    fn new(cursor: Cursor) -> Self {
        // A token that starts a continued line is spelled with the backslash and the line break.
        let body = cursor.tokens().into_iter().skip(1).map(|token| {
            if token.starts_with('\\') {
                token.trim_start_matches(['\\', ' ', '\r', '\n']).into()
            } else {
                token
            }
        });
        Definition {
            location: cursor.location(),
            is_function_like: cursor.is_function_like_macro(),
            body: body.collect(),
        }
    }

    /// The parameters in their parentheses, if it has any, and the replacement.
    fn parts(&self) -> (Option<&[String]>, &[String]) {
        let end = self.body.iter().position(|token| token == ")").filter(|_| self.is_function_like);
        (end.map(|end| &self.body[..=end]), &self.body[end.map_or(0, |end| end + 1)..])
    }
}

/// The macros that flags and `own_files` define, and those that are `wanted` from any file.
pub fn collect(cursors: &[Cursor], own_files: &HashSet<String>, wanted: &[&str]) -> Vec<Macro> {
    collect_settled(cursors, own_files, wanted, &Disputes::default())
}

/// The same, with `cc`'s definitions of those in dispute.
pub fn collect_settled(
    cursors: &[Cursor],
    own_files: &HashSet<String>,
    wanted: &[&str],
    disputes: &Disputes,
) -> Vec<Macro> {
    let mut definitions = BTreeMap::new();
    let mut own_names: HashSet<String> = wanted.iter().map(|&name| name.to_owned()).collect();
    for &cursor in cursors.iter().filter(|cursor| cursor.kind() == CXCursor_MacroDefinition) {
        let definition = Definition::new(cursor);
        // clang's driver defines reserved names of its own on the command line.
        let is_reserved = |name: &str| name.starts_with("__") || identity::original(name).is_some();
        let is_from_flag = || cursor.is_from_command_line() && !is_reserved(&cursor.name());
        if definition.location.as_ref().map_or_else(is_from_flag, |at| own_files.contains(&at.file)) {
            own_names.insert(cursor.name());
        }
        definitions.insert(cursor.name(), definition);
    }
    disputes.settle(&mut definitions);
    // A macro that is wanted may be another name for one with parameters.
    let mut renamed = wanted.to_vec();
    while let Some(name) = renamed.pop() {
        if let Some([target]) = definitions.get(name).map(|definition| &definition.body[..])
            && own_names.insert(target.clone())
        {
            renamed.push(target);
        }
    }

    let users = users(&definitions);
    let unbalanced = definitions.iter().filter(|(_, definition)| !is_balanced(&definition.body));
    let fragments = with_users(unbalanced.map(|(name, _)| name.as_str()).collect(), &users);
    // One with parameters is only expanded into a string, and its braces may pair up with those of another macro.
    let parentheses = |definition: &Definition| {
        Vec::from_iter(definition.body.iter().filter(|token| ["(", ")"].contains(&token.as_str())).cloned())
    };
    let unclosed = definitions.iter().filter(|(_, definition)| !is_balanced(&parentheses(definition)));
    let unexpandable = with_users(unclosed.map(|(name, _)| name.as_str()).collect(), &users);
    let circumstantial = with_users(CIRCUMSTANTIAL.to_vec(), &users);
    let reaching = |passes: &dyn Fn(&[String]) -> bool| {
        let found = definitions.iter().filter(|(_, definition)| passes(definition.parts().1));
        with_users(found.map(|(name, _)| name.as_str()).collect(), &users)
    };
    let stateful = reaching(&|body| statics::declares_state(body, statics::Language::Cxx));
    let pasting = &with_users(vec!["##"], &users) & &reaching(&signs::can_be_pasted);
    let stepping = &with_users(vec!["++", "--"], &users) | &pasting;
    let joining = signs::STEPS.map(|(sign, step)| {
        let leading = reaching(&|body| signs::leads(sign, body, |name| definitions.contains_key(name)));
        (step, &(&leading & &reaching(&|body| signs::trails(sign, body))) & &stepping)
    });

    let describe = |(name, definition): (&String, &Definition)| {
        let location = definition.location.clone();
        let (head, body) = definition.parts();
        let skip = match (head, fragments.contains(name.as_str())) {
            (Some(head), true) if head.len() == 2 || unexpandable.contains(name.as_str()) => {
                Some(Skip::FunctionLikeFragment)
            }
            (Some(_), _) => {
                location.as_ref().is_some_and(source::declares_intrinsics).then_some(Skip::Intrinsic)
            }
            (None, _) if body.is_empty() => Some(Skip::EmptyMacro),
            (None, true) => Some(Skip::Fragment),
            (None, _) => circumstantial.contains(name.as_str()).then_some(Skip::Circumstantial),
        };
        // GNU C may give the arguments of `...` a name, which stands just before it.
        let parameters = head.map(|head| {
            let named = head.windows(2).filter(|pair| tokens::is_word(&pair[0]) && pair[1] != "...");
            named.map(|pair| pair[0].clone()).collect()
        });
        let variadic = head.is_some_and(|head| head.iter().any(|token| token == "..."));
        Macro {
            name: name.clone(),
            location,
            parameters,
            variadic,
            body: body.to_vec(),
            may_step: stepping.contains(name.as_str()),
            unclear_steps: joining
                .iter()
                .filter(|(_, names)| names.contains(name.as_str()))
                .map(|&(step, _)| step)
                .collect(),
            may_have_state: stateful.contains(name.as_str()),
            skip,
        }
    };
    definitions.iter().filter(|(name, _)| own_names.contains(*name)).map(describe).collect()
}

/// The macros whose definitions hold each token.
fn users(definitions: &BTreeMap<String, Definition>) -> HashMap<&str, Vec<&str>> {
    let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
    for (name, definition) in definitions {
        for token in &definition.body {
            users.entry(token).or_default().push(name);
        }
    }
    users
}

/// `names`, and every macro whose expansion may reach one of them.
fn with_users<'a>(mut names: Vec<&'a str>, users: &HashMap<&str, Vec<&'a str>>) -> HashSet<&'a str> {
    let mut found = HashSet::new();
    while let Some(name) = names.pop() {
        if found.insert(name) {
            names.extend(users.get(name).into_iter().flatten());
        }
    }
    found
}

fn is_balanced(tokens: &[impl AsRef<str>]) -> bool {
    let mut awaited = Vec::new();
    for token in tokens {
        match token.as_ref() {
            "(" => awaited.push(")"),
            "[" => awaited.push("]"),
            "{" => awaited.push("}"),
            closing @ (")" | "]" | "}") if awaited.pop() != Some(closing) => return false,
            "<%" | "%>" | "<:" | ":>" => return false,
            _ => {}
        }
    }
    awaited.is_empty()
}
