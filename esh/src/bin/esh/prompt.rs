//! A plain read-eval-print loop. It reads and writes through Scheme's ports, so that its lines keep their
//! order with the program's and C's.

use std::io::{self, IsTerminal};

use esh::{Context, Result, Value};
use esh_front::{ErrorKind, Reader, Source};

/// Scheme's standard procedures, taken before a program can redefine them.
pub struct Console {
    read_line: Value,
    write_string: Value,
    flush: Value,
    error_port: Value,
}

impl Console {
    pub fn new(scheme: &mut Context) -> Result<Self> {
        let error_port: Value = scheme.get("current-error-port")?;
        Ok(Self {
            read_line: scheme.get("read-line")?,
            write_string: scheme.get("write-string")?,
            flush: scheme.get("flush-output-port")?,
            error_port: scheme.call(&error_port, ())?,
        })
    }

    /// Prints each value of a result on a line, as `show` spells it.
    pub fn print(
        &self,
        scheme: &mut Context,
        result: &Value,
        show: fn(&mut Context, &Value) -> Result<String>,
    ) -> Result<()> {
        scheme.spread(result)?.iter().filter(|value| !value.is_unspecified()).try_for_each(|value| {
            let line = show(scheme, value)? + "\n";
            scheme.call(&self.write_string, (line,))
        })
    }

    /// Runs until the input ends or the program exits. Other errors are reported, and it goes on.
    pub fn converse(&self, scheme: &mut Context) -> Result<()> {
        while let Some(text) = self.read_forms(scheme)? {
            match scheme
                .eval_named("<prompt>", &text)
                .and_then(|result| self.print(scheme, &result, Context::write))
            {
                Err(error) if error.exit_status().is_none() => {
                    scheme.call(&self.write_string, (error.report() + "\n", &self.error_port))?
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// Lines, up to the first that leaves no form open.
    fn read_forms(&self, scheme: &mut Context) -> Result<Option<String>> {
        let mut text = String::new();
        loop {
            if io::stdin().is_terminal() {
                scheme.call::<()>(&self.write_string, (if text.is_empty() { "esh> " } else { "...  " },))?;
                scheme.call::<()>(&self.flush, ())?;
            }
            let line: Value = scheme.call(&self.read_line, ())?;
            let Ok(line) = scheme.convert::<String>(&line) else {
                return Ok(Some(text).filter(|text| !text.is_empty()));
            };
            text = text + &line + "\n";
            let forms = Reader::new(Source::new("", None, &text)).remaining_forms();
            if !forms.is_err_and(|error| error.kind == ErrorKind::Incomplete) {
                return Ok(Some(text));
            }
        }
    }
}
