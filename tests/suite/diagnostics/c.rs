//! clangd checks each file with the flags that the build gives it.

use crate::support::{Server, check};

const SERVER: Server = Server::Clangd;

#[test]
fn headers_and_flags_count_at_once() {
    let project = project!(
        SERVER,
        r#"
        //- deep.h
        typedef int price;
        //- sums.h
        #include "deep.h"
        //- till.c
        #include "sums.h"
        price total = 1;
        #ifdef STRICT
        int strict = missing;
        #endif
        //- view.cpp
        template <class T> T first(T *all) { return all[0]; }
        "#,
    );
    assert_eq!(project.errors(), "");
    project.write("deep.h", "typedef struct { int cents; } price;\n");
    check(&project.errors(), "till.c: price ‸total = 1;");
    project.write("deep.h", "typedef int price;\n");
    project.replace("compile_commands.json", r#""-c","till.c""#, r#""-DSTRICT","-c","till.c""#);
    check(&project.errors(), "till.c: int strict = ‸missing;");

    project.write("compile_commands.json", "[{");
    project.check_gap("", &["compile_commands.json"]);
}

#[test]
fn a_header_that_appears_or_is_shadowed_is_seen() {
    let project = project!(SERVER, "//- src/till.c\n#include \"price.h\"\nprice total = 1;");
    project.replace("compile_commands.json", r#""-c""#, r#""-Iinclude","-c""#);
    assert!(project.errors().contains("#include ‸\"price.h\""));
    project.write("include/price.h", "typedef int price;\n");
    check(&project.errors(), "");
    project.write("src/price.h", "typedef struct { int cents; } price;\n");
    check(&project.errors(), "src/till.c: price ‸total = 1;");
}

#[test]
fn a_header_may_rely_on_its_includer_and_any_file_may_be_included() {
    let project = project!(
        SERVER,
        r#"
        //- needy.h
        price cheapest(void);
        //- till.c
        typedef int price;
        #include "needy.h"
        price all[] = {
        #include "prices.csv"
        };
        //- flagged.c
        int flagged(void) { return ONE; }
        "#,
    );
    project.write("prices.csv", "1, 2\n");
    project.write("forced.h", "#define ONE 1\n");
    project.replace("compile_commands.json", r#""-c","flagged.c""#, r#""-include","forced.h","-c","flagged.c""#);
    check(&project.errors(), "");
    project.write("prices.csv", "1, missing\n");
    check(&project.errors(), "till.c: #include ‸\"prices.csv\"");
    project.write("prices.csv", "1\n");
    project.write("forced.h", "\n");
    check(&project.errors(), "flagged.c: int flagged(void) { return ‸ONE; }");

    project.write("needy.h", "price cheapest(void);\nstatic inline int one(void) {\n  return 1;\n}\n");
    project.check_gap("", &["needy.h was not checked", "on its own"]);

    project.write("flagged.c", (0..40).map(|number| format!("int a{number} = b{number};\n")).collect::<String>());
    project.check_gap("", &["flagged.c was not checked", "limit of errors"]);
}

#[test]
fn every_extension_of_a_header_is_served() {
    let project = project!(Server::Clangd, "//- a.cpp\n#include \"a.hxx\"\n//- a.hxx\nint wrong = undeclared;");
    check(&project.errors_in("a.hxx"), "a.hxx: int wrong = ‸undeclared;");
}
