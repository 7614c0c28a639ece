//! Reads the linker scripts that stand in for libraries, such as `libc.so` and `libncurses.so`.

/// The files and `-l` options directly inside a script's `INPUT` and `GROUP` commands. Those marked
/// `AS_NEEDED` are left to the loader.
pub fn members(script: &str) -> Vec<String> {
    let mut pieces = script.split("/*");
    let mut uncommented = pieces.next().unwrap_or_default().to_owned();
    uncommented.extend(pieces.filter_map(|piece| Some(piece.split_once("*/")?.1)));
    let spaced = uncommented.replace('(', " ( ").replace(')', " ) ").replace(',', " ");
    let (mut open_commands, mut members, mut previous) = (Vec::new(), Vec::new(), "");
    for word in spaced.split_whitespace() {
        match (word, open_commands.as_slice()) {
            ("(", _) => open_commands.push(previous),
            (")", _) => _ = open_commands.pop(),
            ("AS_NEEDED", _) => {}
            (_, ["INPUT" | "GROUP"]) => members.push(word.trim_matches('"').to_owned()),
            _ => {}
        }
        previous = word;
    }
    members
}
