//! Breaks printed data into lines. It works on the text, so it serves whatever prints with brackets, and it only
//! ever turns a space outside quotes into a line break.

/// Text that is nested deeper than this is left on its line.
const MAX_DEPTH: usize = 100;

/// A word, or brackets with what is in them and whatever touches them.
struct Item<'a> {
    text: &'a str,
    /// The length of the opening, and the items that follow it.
    group: Option<(usize, Vec<Item<'a>>)>,
}

struct Parser<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn advance(&mut self) {
        self.position += self.rest().chars().next().map_or(0, char::len_utf8);
    }

    /// Whether a closing bracket is next. `>` is also part of names, but not at their ends.
    fn is_at(&self, closing: Option<char>) -> bool {
        let after = closing.and_then(|closing| self.rest().strip_prefix(closing));
        after.is_some_and(|after| {
            closing != Some('>') || after.is_empty() || after.starts_with([' ', ')', ']', '}', '>'])
        })
    }

    fn items(&mut self, closing: Option<char>, depth: usize) -> Option<Vec<Item<'a>>> {
        let mut items = vec![self.item(closing, depth)?];
        while self.rest().starts_with(' ') {
            self.advance();
            items.push(self.item(closing, depth)?);
        }
        Some(items)
    }

    fn item(&mut self, closing: Option<char>, depth: usize) -> Option<Item<'a>> {
        let (start, mut group) = (self.position, None);
        while let Some(next) = self.rest().chars().next().filter(|&next| next != ' ' && !self.is_at(closing))
        {
            let before = &self.text[start..self.position];
            self.advance();
            let own_closing = match next {
                '(' => ')',
                '[' => ']',
                '{' => '}',
                '<' if before.ends_with('#') => '>',
                '"' | '|' => {
                    self.skip_quoted(next)?;
                    continue;
                }
                // A field's name stays with its value.
                '\\' | ':'
                    if next == '\\'
                        || closing.is_some_and(|closing| closing != ')') && self.rest().starts_with(' ') =>
                {
                    self.advance();
                    continue;
                }
                _ => continue,
            };
            let opening = self.position - start;
            let items = self.items(Some(own_closing), Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?)?;
            group.get_or_insert((opening, items));
            self.advance();
        }
        Some(Item { text: &self.text[start..self.position], group })
    }

    fn skip_quoted(&mut self, quote: char) -> Option<()> {
        loop {
            let next = self.rest().chars().next()?;
            self.advance();
            match next {
                '\\' => self.advance(),
                _ if next == quote => return Some(()),
                _ => {}
            }
        }
    }
}

struct Page {
    text: String,
    column: usize,
    width: usize,
}

impl Page {
    fn put(&mut self, text: &str) {
        self.text += text;
        self.column += text.chars().count();
    }

    fn has_room(&self, text: &str) -> bool {
        text.chars().nth(self.width.saturating_sub(self.column + 1)).is_none()
    }

    fn write(&mut self, item: &Item) {
        let Some((opening, items)) = item.group.as_ref().filter(|_| !self.has_room(item.text)) else {
            return self.put(item.text);
        };
        let is_word = |item: &Item| item.group.is_none();
        let (has_head, is_flat) = (is_word(&items[0]), items.iter().all(is_word));
        let indent = self.column + if has_head && !is_flat { 2 } else { (*opening).min(2) };
        self.put(&item.text[..*opening]);
        for (position, part) in items.iter().enumerate() {
            // Words fill their lines. A form has a line of its own, unless it is the first after a head.
            let may_follow =
                position == 0 || is_word(&items[position - 1]) && (is_word(part) || position <= 2);
            if position > 0 && may_follow && self.has_room(part.text) {
                self.put(" ");
            } else if position > 0 {
                self.text.push('\n');
                self.column = 0;
                self.put(&" ".repeat(indent));
            }
            self.write(part);
        }
        let written = opening + items.iter().map(|part| part.text.len() + 1).sum::<usize>() - 1;
        self.put(&item.text[written..]);
    }
}

/// `text`, which starts at `column`, with line breaks that keep it within `width` where that can be done.
pub fn lay_out(text: &str, column: usize, width: usize) -> String {
    let mut page = Page { text: String::new(), column, width };
    match (Parser { text, position: 0 }).items(None, 0).as_deref() {
        Some([only]) if !text.contains('\n') => page.write(only),
        _ => page.put(text),
    }
    page.text
}
