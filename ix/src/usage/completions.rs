//! A help as completions for the shells. What an option takes is told by the word that stands for that.

use super::{Entry, Usage};

/// An entry that is about an option.
struct Flag<'a> {
    names: Vec<&'a str>,
    operand: Option<Operand<'a>>,
    is_optional: bool,
    meaning: &'a str,
}

enum Operand<'a> {
    File,
    Folder,
    /// Words with a `|` between each two.
    Choice(&'a str),
    Text,
}

impl<'a> Flag<'a> {
    fn of(entry: &'a Entry) -> Option<Self> {
        let (mut names, mut rest) = (Vec::new(), entry.term);
        while rest.starts_with('-') {
            let (name, after) = rest.split_at(rest.find([' ', ',', '=', '[']).unwrap_or(rest.len()));
            names.push(name);
            rest = after.trim_start_matches([',', ' ']);
        }
        let operand = match rest.trim_matches(['[', '=', ']']) {
            "" => None,
            "FOLDER" => Some(Operand::Folder),
            "FILE" | "HEADER" | "PROGRAM" | "OUTPUT" | "LIBRARY" | "NAME.glue" => Some(Operand::File),
            words if words.contains('|') => Some(Operand::Choice(words)),
            _ => Some(Operand::Text),
        };
        (!names.is_empty()).then(|| Self {
            names,
            operand,
            is_optional: rest.starts_with('['),
            meaning: &entry.meaning,
        })
    }
}

impl Usage<'_> {
    fn flags(&self) -> impl Iterator<Item = Flag<'_>> {
        self.sections.iter().flat_map(|(_, entries)| entries).filter_map(Flag::of)
    }

    pub(super) fn for_bash(&self) -> String {
        let case = |flag: Flag| {
            let action = match flag.operand.filter(|_| !flag.is_optional)? {
                Operand::File => "compopt -o default".to_owned(),
                Operand::Folder => "compopt -o dirnames".to_owned(),
                Operand::Choice(words) => {
                    format!("COMPREPLY=($(compgen -W '{}' -- \"$word\"))", words.replace('|', " "))
                }
                Operand::Text => ":".to_owned(),
            };
            Some(format!("    {}) {action} ;;\n", flag.names.join("|")))
        };
        let (cases, names) = (self.flags().filter_map(case), self.flags().flat_map(|flag| flag.names));
        include_str!("completions.bash")
            .replace("PROGRAM", self.program)
            .replace("    CASES\n", &String::from_iter(cases))
            .replace("NAMES", &names.collect::<Vec<_>>().join(" "))
    }

    pub(super) fn for_zsh(&self) -> String {
        let mut script = format!("#compdef {}\n\n_arguments -S \\\n", self.program);
        for Flag { names, operand, is_optional, meaning } in self.flags() {
            let action = operand.map(|operand| match operand {
                Operand::File => "file:_files".to_owned(),
                Operand::Folder => "folder:_files -/".to_owned(),
                Operand::Choice(words) => format!("choice:({})", words.replace('|', " ")),
                Operand::Text => "text: ".to_owned(),
            });
            let meaning = meaning.replace('[', "\\[").replace(']', "\\]").replace('\'', "'\\''");
            for name in names {
                let (joint, colons) = match (&action, is_optional) {
                    (None, _) => ("", ""),
                    (_, true) => ("=-", "::"),
                    (_, false) => (if name.starts_with("--") { "=" } else { "+" }, ":"),
                };
                script += &format!(
                    "  '*{name}{joint}[{meaning}]{colons}{}' \\\n",
                    action.as_deref().unwrap_or_default()
                );
            }
        }
        script + "  '*:file:_files'\n"
    }

    pub(super) fn for_fish(&self) -> String {
        let line = |Flag { names, operand, is_optional, meaning }| {
            let spell = |name: &str| {
                name.strip_prefix("--")
                    .map_or_else(|| format!(" -s {}", &name[1..]), |long| format!(" -l {long}"))
            };
            let action = match operand.filter(|_| !is_optional) {
                None => String::new(),
                Some(Operand::File) => " -r".to_owned(),
                Some(Operand::Folder) => " -x -a '(__fish_complete_directories)'".to_owned(),
                Some(Operand::Choice(words)) => format!(" -x -a '{}'", words.replace('|', " ")),
                Some(Operand::Text) => " -x".to_owned(),
            };
            let (names, meaning) = (
                String::from_iter(names.into_iter().map(spell)),
                meaning.replace('\\', "\\\\").replace('\'', "\\'"),
            );
            format!("complete -c {}{names}{action} -d '{meaning}'\n", self.program)
        };
        self.flags().map(line).collect()
    }
}
