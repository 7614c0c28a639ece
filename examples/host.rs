//! A Rust program that takes its pricing rules from a script: `cargo run --release --example host`.

use std::cell::RefCell;
use std::rc::Rc;

use esh::{Capability, Interpreter, Local, Value};

fn main() -> esh::Result<()> {
    let mut scheme = Interpreter::builder().allow(Capability::C).build();

    let notes: Rc<RefCell<Vec<String>>> = Rc::default();
    let sink = Rc::clone(&notes);
    scheme.define_function("note", Local(move |text: String| sink.borrow_mut().push(text)));
    scheme.define("bulk-quantity", 10)?;
    scheme.eval_named::<()>("pricing.scm", include_str!("pricing.scm"))?;

    let price: Value = scheme.get("price")?;
    for quantity in [3, 40, -1] {
        match scheme.call::<f64>(&price, (2.5, quantity)) {
            Ok(total) => println!("{quantity} cost {total}"),
            Err(error) => println!("{error}"),
        }
    }
    println!("notes: {}", notes.borrow().join("; "));
    Ok(())
}
