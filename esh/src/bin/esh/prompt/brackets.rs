//! The structure of text that is still being typed, as far as the editor needs it.

/// What a text has that is open, or that matches.
#[derive(Default)]
pub struct Brackets {
    /// The offsets of the brackets that are still open, the outermost first.
    pub open: Vec<usize>,
    /// The offsets of those that match.
    pub pairs: Vec<(usize, usize)>,
    /// The offset of the quote of a string that is still open.
    pub open_string: Option<usize>,
}

impl Brackets {
    pub fn of(text: &str) -> Self {
        let (mut brackets, mut bytes) = (Self::default(), text.bytes().enumerate());
        while let Some((offset, byte)) = bytes.next() {
            match (byte, brackets.open_string) {
                (b'\\', _) => _ = bytes.next(),
                (b'"', open) => brackets.open_string = open.xor(Some(offset)),
                (_, Some(_)) => {}
                (b';', _) if !text[..offset].ends_with('#') => _ = bytes.find(|&(_, byte)| byte == b'\n'),
                (b'(' | b'[', _) => brackets.open.push(offset),
                (b')' | b']', _) => brackets.pairs.extend(brackets.open.pop().map(|open| (open, offset))),
                _ => {}
            }
        }
        brackets
    }

    /// The bracket that matches the one just before the cursor, or else the one under it.
    pub fn partner(&self, cursor: usize) -> Option<usize> {
        let closed = self.pairs.iter().find(|&&(_, close)| close + 1 == cursor).map(|&(open, _)| open);
        closed.or_else(|| self.pairs.iter().find(|&&(open, _)| open == cursor).map(|&(_, close)| close))
    }

    /// The word that the innermost open form of `text` starts with.
    pub fn head<'a>(&self, text: &'a str) -> Option<&'a str> {
        text[self.open.last()? + 1..].split(is_delimiter).next()
    }
}

pub fn is_delimiter(character: char) -> bool {
    character.is_whitespace() || "()[]\"'`,;".contains(character)
}
