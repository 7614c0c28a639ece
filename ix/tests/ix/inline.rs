//! What is compiled into glue: inline functions, texts and instances of macros.

use esh_glue::Entity;
use esh_ix::{Error, Request};

use crate::support::{IX, Project, entity, stdout};

#[test]
fn a_wrapper_that_does_not_compile_spoils_no_other() {
    let project = Project::imported(
        "/** Adds one. */
         static inline int next(int number) { return number + 1; }
         #ifndef __OPTIMIZE__
         static inline int hidden(void) { return 0; }
         #endif",
    );
    assert!(
        stdout(project.ix(&["test.glue", "--show", "next"]))
            .ends_with("/// Adds one.\nstatic int next(int number);\n")
    );
    let hidden = entity(&project.glue(), "hidden");
    assert!(
        matches!(hidden, Entity::Skipped { reason, callable: true } if reason.starts_with("cc cannot compile it"))
    );
}

#[test]
fn without_a_compiler_only_what_needs_one_is_skipped() {
    let project = Project::new();
    project.write("test.h", "static inline int one(void) { return 1; }\n#define TWICE(x) (2 * (x))");
    stdout(project.command(IX).arg("test.h").env("PATH", project.path("empty")).output().unwrap());
    let glue = project.glue();
    assert!(
        matches!(entity(&glue, "one"), Entity::Skipped { reason, .. } if reason.contains("needs a C compiler"))
    );
    assert!(matches!(entity(&glue, "TWICE"), Entity::Macro(_)));
}

#[test]
fn instances_are_checked_and_shown() {
    let project = Project::new();
    project.write("test.h", "#define LOAD(pointer) __atomic_load_n(pointer, 0)");
    stdout(project.ix(&["test.h", "--instantiate", "LOAD(short *)"]));
    project.assert_shows(&["// compiled as short LOAD(short *)"]);
    for call in ["LOAD(double)", "LOAD", "LOAD(int *, int)", "STORE(int)", "LOAD(int) { (int)"] {
        let request = Request { instances: vec![call.into()], ..project.request("test.h") };
        assert!(matches!(project.import(&request), Err(Error::Instance { .. })), "{call}");
    }
}

#[test]
fn a_text_includes_from_its_folder_and_declarations_need_no_code() {
    let project = Project::new();
    project.write("test.h", "typedef int count;");
    let text = Some("#include \"test.h\"\ncount tally(void);".into());
    let glue = project.import(&Request { text, headers: Vec::new(), ..project.request("") }).unwrap();
    assert!(matches!(entity(&glue, "tally"), Entity::Function { .. }));
    assert!(glue.code().unwrap().library.is_empty() && glue.files().unwrap().contains(&"c-inline".into()));
}
